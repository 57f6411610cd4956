package io.rds4j.tools.internal;

import io.rds4j.stats.internal.Reading;
import io.rds4j.stats.internal.StatsDirectory;
import io.rds4j.stats.internal.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code rds info}. It reads files and asks the nodes nothing. */
@Command(
        name = "info",
        sortOptions = false,
        description = "Shows this user's nodes on this host, even hung ones: the tables asked for, or all of them.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class InfoCommand implements Callable<Integer> {
    private static final String CLEAR_SCREEN = "\033[H\033[2J";
    private static final Duration REFRESH = Duration.ofSeconds(1);

    @Parameters(paramLabel = "PID", arity = "0..1", description = "Only the nodes of this process.")
    @Nullable
    Long pid;

    @Option(names = "-c", description = "Counters.")
    boolean counters;

    @Option(names = "-k", description = "Sockets, and which are congested.")
    boolean sockets;

    @Option(names = "-n", description = "Connections: transport and why, credits, ring use and backlog.")
    boolean connections;

    @Option(names = "-r", description = "Receive queues: what each socket has not read.")
    boolean receiveQueues;

    @Option(names = "-s", description = "Send queues: what each destination has not acknowledged, and why.")
    boolean sendQueues;

    @Option(names = "-t", description = "Retransmit queues: the part of that which has been transmitted.")
    boolean retransmitQueues;

    @Option(names = "-d", description = "Destinations: what each waits for, its round trip, and what was given up.")
    boolean destinations;

    @Option(names = "--settings", description = "Settings, and where each came from. Passwords are left out.")
    boolean settings;

    @Option(names = "--watch", description = "Refreshes every second, with each counter's rate.")
    boolean watch;

    @Mixin
    Output output;

    private Map<Path, NodeReport> previous = Map.of();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path directory = StatsDirectory.configured();
        boolean shown = show(directory);
        while (watch && !output.isClosed()) {
            TimeUnit.NANOSECONDS.sleep(REFRESH.toNanos());
            shown = show(directory);
        }
        return shown ? 0 : 1;
    }

    /** Tells whether there was a node, and every one could be read. */
    private boolean show(Path directory) throws IOException {
        if (watch && Ansi.AUTO.enabled()) {
            output.text(CLEAR_SCREEN);
        }
        Map<Path, NodeReport> reports = new HashMap<>();
        boolean readable = true;
        for (Path file : filesIn(directory)) {
            try {
                Reading.of(file).ifPresent(reading -> {
                    NodeReport report = new NodeReport(reading, previous.get(file));
                    report.print(output, counters || showsAll(), titlesByTable());
                    reports.put(file, report);
                });
            } catch (IOException failure) {
                output.warn("cannot read " + file + ": " + failure.getMessage());
                readable = false;
            }
        }
        previous = reports;
        if (reports.isEmpty() && readable) {
            output.warn((pid == null ? "this user has" : "process " + pid + " has") + " no node in " + directory
                    + ": run this as the node's user, in its container, and with its -D" + StatsDirectory.PROPERTY);
        }
        return readable && !reports.isEmpty();
    }

    private List<Path> filesIn(Path directory) throws IOException {
        try {
            return StatsDirectory.ofThisUser(directory).sweep().stream()
                    .filter(file -> pid == null || StatsDirectory.isOfProcess(file, pid))
                    .toList();
        } catch (IOException failure) {
            throw new IOException("cannot list " + directory + " (" + failure + "): check its permissions", failure);
        }
    }

    private boolean showsAll() {
        return !(counters
                || sockets
                || connections
                || receiveQueues
                || sendQueues
                || retransmitQueues
                || destinations
                || settings);
    }

    private Map<String, String> titlesByTable() {
        Map<String, String> titles = new LinkedHashMap<>();
        addIf(settings, titles, Table.SETTINGS, "Settings");
        addIf(sockets, titles, Table.SOCKETS, "RDS Sockets");
        addIf(connections, titles, Table.CONNECTIONS, "RDS Connections");
        addIf(receiveQueues, titles, Table.RECEIVE_QUEUES, "Receive Message Queue");
        addIf(sendQueues, titles, Table.SEND_QUEUES, "Send Message Queue");
        addIf(retransmitQueues, titles, Table.RETRANSMIT_QUEUES, "Retransmit Message Queue");
        addIf(destinations, titles, Table.DESTINATIONS, "Destinations");
        return titles;
    }

    private void addIf(boolean asked, Map<String, String> titles, String table, String title) {
        if (asked || showsAll()) {
            titles.put(table, title);
        }
    }
}
