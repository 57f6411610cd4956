package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.wire.HandshakeMessage;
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
    private final Heap heap = new Heap(this);

    private final Dice dice;
    private final Weather weather;
    private final boolean ordinary;
    private final Coverage coverage;
    private final boolean tracing = Boolean.getBoolean("sim.trace");

    /** For a script, which may do anything. */
    World(long seed, Coverage coverage) {
        this(new Dice(seed), coverage, Weather.STORMY, false);
    }

    /** Unless it is {@code ordinary}, its paths, rings and adapters are as odd as the dice make them. */
    World(Dice dice, Coverage coverage, Weather weather, boolean ordinary) {
        this.dice = dice;
        this.coverage = coverage;
        this.weather = weather;
        this.ordinary = ordinary;
    }

    /** Whether it is like a data centre, so that times and rates mean something. */
    boolean isOrdinary() {
        return ordinary;
    }

    Weather weather() {
        return weather;
    }

    Heap heap() {
        return heap;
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
        return start(
                machine, limits, dice.oneIn(4) ? HandshakeMessage.OLDEST_VERSION : HandshakeMessage.NEWEST_VERSION);
    }

    SimNode start(Machine machine, Limits limits, int wireVersion) {
        SimNode node = new SimNode(this, "n" + nodes.size(), machine, limits, wireVersion);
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

    /** Those that any actor may use. */
    List<SimSocket> openSockets() {
        List<SimSocket> open = new ArrayList<>();
        nodes.forEach(node -> open.addAll(node.sockets()));
        open.removeIf(socket -> !socket.isOpen() || socket.isApart());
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
