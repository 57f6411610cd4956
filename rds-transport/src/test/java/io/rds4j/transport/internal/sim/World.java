package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.Limits;
import java.util.ArrayList;
import java.util.List;

/** Nodes on a network in virtual time. A {@link Simulation} drives it at random, and a scripted test by hand. */
final class World {
    /** How long things may take once nothing goes wrong any more. */
    private static final long PATIENCE_NANOS = 600 * SECONDS;

    private final Clock clock = new Clock();
    private final Network network = new Network(this);
    private final Ledger ledger = new Ledger(this);
    private final List<SimNode> nodes = new ArrayList<>();
    private final Dice dice;
    private final Coverage coverage;
    private final boolean tracing = Boolean.getBoolean("sim.trace");

    World(long seed, Coverage coverage) {
        this.coverage = coverage;
        dice = new Dice(seed);
    }

    Clock clock() {
        return clock;
    }

    Dice dice() {
        return dice;
    }

    Network network() {
        return network;
    }

    Ledger ledger() {
        return ledger;
    }

    Coverage coverage() {
        return coverage;
    }

    SimNode start(Machine machine, Limits limits) {
        SimNode node = new SimNode(this, "n" + nodes.size(), machine, limits);
        nodes.add(node);
        trace(tracing ? node + " starts as " + node.terms() + " on " + machine + " with " + limits : null);
        return node;
    }

    /** Every node that has ever started. */
    List<SimNode> nodes() {
        return nodes;
    }

    List<SimNode> runningNodes() {
        return nodes.stream().filter(SimNode::isRunning).toList();
    }

    List<SimSocket> openSockets() {
        List<SimSocket> open = new ArrayList<>();
        nodes.forEach(node -> open.addAll(node.sockets()));
        open.removeIf(socket -> !socket.isOpen());
        return open;
    }

    /** Runs until every datagram has met its fate and been read, and no node holds any memory. */
    void settle() {
        if (!clock.runUntil(() -> nodes.stream().allMatch(World::isQuiet), PATIENCE_NANOS)) {
            throw new AssertionError("work is left long after the last fault: "
                    + nodes.stream()
                            .filter(node -> !isQuiet(node))
                            .map(node -> node + " holds " + node.heldBytes() + " bytes, "
                                    + node.engine().connections().stream()
                                            .map(it -> it + (it.isUp() ? " up, " : " down, ")
                                                    + it.outbound.unacknowledgedMessages() + " unacknowledged")
                                            .toList())
                            .toList());
        }
    }

    /** Settles, ends every node, and checks every fate. */
    void finish() {
        settle();
        nodes.forEach(SimNode::stop);
        ledger.journals().forEach(Journal::verify);
    }

    /** Counts an event for {@link Coverage}, and traces it with its subject. */
    void note(String event, Object subject) {
        coverage.note(event);
        trace(tracing ? event + ": " + subject : null);
    }

    boolean isTracing() {
        return tracing;
    }

    void trace(String line) {
        if (tracing) {
            System.out.printf("%14.6f %s%n", (double) clock.nowNanos() / SECONDS, line);
        }
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    static void check(boolean holds, String otherwise, Object... arguments) {
        if (!holds) {
            throw new AssertionError(otherwise.formatted(arguments));
        }
    }

    private static boolean isQuiet(SimNode node) {
        return !node.isClosing()
                && node.heldBytes() == 0
                && node.sockets().stream().allMatch(SimSocket::isQuiet);
    }
}
