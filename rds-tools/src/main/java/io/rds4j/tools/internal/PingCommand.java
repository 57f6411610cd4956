package io.rds4j.tools.internal;

import io.rds4j.ConnectionStats;
import io.rds4j.RdsNode;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** {@code rds ping}. It succeeds if any ping is answered. */
@Command(
        name = "ping",
        sortOptions = false,
        description = "Measures round trips to the node that has a socket at an address. The node answers, not its"
                + " application.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class PingCommand implements Callable<Integer> {
    /** A kernel answers for its whole address, so any port will do. This one reads well in an error. */
    private static final int ANY_LINUX_PORT = 16_385;

    @Parameters(
            paramLabel = "HOST:PORT",
            converter = Converters.HostAndPort.class,
            description = "A socket of the peer. A Linux kernel needs no port.")
    InetSocketAddress target;

    @Option(names = "-c", converter = Converters.Amount.class, description = "How many pings; by default, no end.")
    int count;

    @Option(
            names = "-i",
            converter = Converters.Interval.class,
            description = "From one ping to the next: seconds, or with ms, msec, us or usec. The default is 1.")
    Duration interval = Duration.ofSeconds(1);

    @Option(names = "-I", converter = Converters.Host.class, description = "The local address to ping from.")
    @Nullable
    InetAddress source;

    @Option(
            names = "-Q",
            description = "The type of service of RDMA packets, from 0 to 255. Other transports ignore it.")
    @Nullable
    Integer typeOfService;

    @Option(
            names = "-W",
            converter = Converters.Interval.class,
            description = "How long to wait for each answer. The default is 5.")
    Duration timeout = Duration.ofSeconds(5);

    @Mixin
    NodeOptions nodeOptions;

    @Mixin
    Output output;

    private final LongSummaryStatistics answerNanos = new LongSummaryStatistics();
    private long sent;
    private @Nullable ConnectionStats connection;

    @Override
    @SuppressWarnings("try")
    public Integer call() throws IOException {
        if (target.getPort() == 0 && !nodeOptions.speaksToLinux()) {
            throw new ParameterException(
                    output.command.commandLine(),
                    "name a port that the peer has bound, as HOST:PORT, or ping a kernel with --transport linux-tcp");
        }
        checkSource();
        InetSocketAddress peer =
                target.getPort() == 0 ? new InetSocketAddress(target.getAddress(), ANY_LINUX_PORT) : target;
        try (Interruption ignored = new Interruption();
                RdsNode node = startNode()) {
            try {
                pingRepeatedly(node, peer);
            } catch (InterruptedException | InterruptedIOException byCtrlC) {
                Thread.interrupted();
            }
            summarise();
        }
        if (answerNanos.getCount() == 0) {
            throw new IOException("no answer: check that the peer has bound that port, that no firewall is in between,"
                    + " and that both ends agree on the transport and on TLS");
        }
        return 0;
    }

    private RdsNode startNode() {
        RdsNode.Builder builder = nodeOptions.builder();
        return (typeOfService == null ? builder : builder.rdmaTypeOfService(typeOfService)).build();
    }

    private void checkSource() throws IOException {
        if (source != null) {
            try {
                new ServerSocket(0, 1, source).close();
            } catch (IOException failure) {
                throw new IOException(
                        "cannot ping from " + source.getHostAddress() + " (" + failure.getMessage()
                                + "): give -I an address of this host",
                        failure);
            }
        }
    }

    private void pingRepeatedly(RdsNode node, InetSocketAddress peer) throws IOException, InterruptedException {
        long dueNanos = System.nanoTime();
        while ((count == 0 || sent < count) && !output.isClosed()) {
            TimeUnit.NANOSECONDS.sleep(dueNanos - System.nanoTime());
            if (Thread.interrupted()) {
                return;
            }
            dueNanos = System.nanoTime() + interval.toNanos();
            pingOnce(node, peer);
        }
    }

    private void pingOnce(RdsNode node, InetSocketAddress peer) throws IOException {
        try {
            long nanos = node.ping(source, peer, timeout).toNanos();
            answerNanos.accept(nanos);
            connection = node.stats().connections().stream()
                    .filter(ConnectionStats::isUp)
                    .findFirst()
                    .orElse(connection);
            sent++;
            output.text("%4d: %d usec", sent, Math.round(nanos / 1e3));
            output.json(Output.object("type", "reply", "seq", sent, "rttMicros", nanos / 1e3));
        } catch (SocketTimeoutException unanswered) {
            sent++;
            String why = String.valueOf(unanswered.getMessage());
            output.text("%4d: ERROR: %s", sent, Output.printable(why));
            output.json(Output.object("type", "error", "seq", sent, "error", why));
        }
    }

    private void summarise() {
        long answered = answerNanos.getCount();
        Map<String, Object> summary = Output.object("type", "summary", "sent", sent, "answered", answered);
        output.text("%d sent, %d answered", sent, answered);
        if (answered > 0) {
            double min = answerNanos.getMin() / 1e3;
            double mean = answerNanos.getAverage() / 1e3;
            double max = answerNanos.getMax() / 1e3;
            output.text("rtt min/avg/max = %.0f/%.0f/%.0f usec", min, mean, max);
            summary.putAll(Output.object("minMicros", min, "avgMicros", mean, "maxMicros", max));
        }
        if (connection != null) {
            String transport = Output.spell(connection.transport());
            output.text("transport %s (%s)", transport, Output.printable(connection.transportReason()));
            summary.putAll(Output.object("transport", transport, "transportReason", connection.transportReason()));
        }
        output.json(summary);
    }
}
