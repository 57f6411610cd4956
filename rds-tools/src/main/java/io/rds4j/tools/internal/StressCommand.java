package io.rds4j.tools.internal;

import io.rds4j.RdsNode;
import io.rds4j.tools.internal.stress.Control;
import io.rds4j.tools.internal.stress.Plan;
import io.rds4j.tools.internal.stress.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** {@code rds stress}. It succeeds if every request was answered, once, whole and in order. */
@Command(
        name = "stress",
        sortOptions = false,
        description = "Loads a path with requests and acks. Without -s or --local it is passive: it serves one run,"
                + " with the settings of the active side. Sizes take K, M and G.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class StressCommand implements Callable<Integer> {
    @Option(names = "-s", paramLabel = "HOST", converter = Converters.Host.class, description = "The passive side.")
    @Nullable
    InetAddress peer;

    @Option(names = "--local", description = "Starts its own passive side, in another process on this host.")
    boolean local;

    @Option(names = "-r", paramLabel = "HOST", converter = Converters.Host.class, description = "The local address.")
    @Nullable
    InetAddress address;

    @Option(names = "-p", description = "The TCP port that sets up the run. The tasks use those after it. (4000)")
    int port = 4000;

    @Option(names = "-t", description = "Tasks on each side, each with a socket and a thread. (1)")
    int tasks = 1;

    @Option(names = "-d", description = "Requests that each task keeps outstanding to each of the peer's. (1)")
    int depth = 1;

    @Option(names = "-T", converter = Converters.Amount.class, description = "Seconds to measure; 0 for no end. (0)")
    int seconds;

    @Option(names = "-q", converter = Converters.Amount.class, description = "The size of a request. (1024)")
    int requestBytes = 1024;

    @Option(names = "-a", converter = Converters.Amount.class, description = "The size of an ack. (63)")
    int ackBytes = Plan.MIN_MESSAGE_BYTES;

    @Option(
            names = "-D",
            converter = Converters.Amount.class,
            description = "Remote memory that each request has read or written, in turn. (0)")
    int remoteBytes;

    @Option(names = "-o", description = "One way: only the active side sends requests.")
    boolean oneWay;

    @Option(names = "-v", description = "Verifies every payload.")
    boolean verify;

    @Option(names = "-z", description = "Prints only the summary.")
    boolean summaryOnly;

    @Option(names = "--reset", description = "Cuts the links four times a second. Implies -v.")
    boolean reset;

    @Mixin
    NodeOptions nodeOptions;

    @Mixin
    Output output;

    @Override
    public Integer call() throws IOException {
        check(port >= 1 && port <= 65_535, "-p is " + port + ": use a port from 1 to 65535");
        if (peer == null && !local) {
            serve();
            return 0;
        }
        check(peer == null || !local, "--local starts its own peer: leave out -s or --local");
        check(
                !nodeOptions.speaksToLinux() || (remoteBytes == 0 && !local),
                "on the Linux transports stress has no remote memory, and one node per address: leave out -D and"
                        + " --local");
        Plan plan =
                new Plan(port, tasks, depth, requestBytes, ackBytes, remoteBytes, oneWay, verify || reset, summaryOnly);
        Optional<String> flaw = plan.flaw();
        check(flaw.isEmpty(), flaw.orElse(""));
        try (RdsNode node = nodeOptions.builder().build()) {
            if (peer != null) {
                lead(node, peer, plan);
            } else {
                InetAddress here = address != null ? address : InetAddress.getLoopbackAddress();
                try (LocalPeer child = LocalPeer.start(new InetSocketAddress(here, port), nodeOptions.properties())) {
                    lead(node, here, plan);
                    child.awaitSuccess();
                }
            }
        }
        return 0;
    }

    private void serve() throws IOException {
        Stream.of("-t", "-d", "-T", "-q", "-a", "-D", "-o", "-v", "--reset")
                .filter(output.command.commandLine().getParseResult()::hasMatchedOption)
                .forEach(flag ->
                        check(false, flag + " is for the active side: add -s HOST or --local, or leave it out"));
        try (RdsNode node = nodeOptions.builder().build();
                Control control = Control.accept(new InetSocketAddress(address, port), () -> {
                    output.text("waiting for the active side on port %d", port);
                    output.json(Output.object("type", "waiting", "port", port));
                })) {
            run(node, control);
        }
    }

    private void lead(RdsNode node, InetAddress passive, Plan plan) throws IOException {
        try (Control control = Control.connect(address, passive, plan)) {
            run(node, control);
        }
    }

    @SuppressWarnings("try")
    private void run(RdsNode node, Control control) throws IOException {
        StressReport report = new StressReport(output, control.plan(), summaryOnly);
        try (Interruption ignored = new Interruption();
                Run run = new Run(node, control)) {
            report.printSummary(run.perform(seconds, reset, report::printRow));
        }
    }

    private void check(boolean holds, String remedy) {
        if (!holds) {
            throw new ParameterException(output.command.commandLine(), remedy);
        }
    }
}
