package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.stats.internal.Reading;
import io.rds4j.stats.internal.Table;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The stats file and the log carry on through whatever happens around them. */
class MonitoringTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @TempDir
    Path directory;

    @Test
    void aFileThatACleanerTookComesBackWithLiveCounters() throws IOException {
        Path stats = Files.createDirectory(directory.resolve("stats"));
        try (ChildJvm child = start(Echo.class, stats)) {
            InetSocketAddress echo =
                    loopback(Integer.parseInt(child.awaitLine("port ").replace("port ", "")));
            RdsSocket socket = Nodes.bind(nodes.node());
            Nodes.send(socket, echo, "before");
            Nodes.receive(socket);
            Await.until("the file", () -> hasRows(stats, Table.SOCKETS));

            Files.delete(stats.toFile().listFiles()[0].toPath());
            stats.toFile().delete();
            Await.until("the new file", () -> hasRows(stats, Table.SOCKETS));
            Nodes.send(socket, echo, "after");
            Nodes.receive(socket);

            assertThat(read(stats).orElseThrow().counters()).containsEntry("datagrams_received", 2L);
        }
    }

    @Test
    void aNodeIsVisibleUntilTheLastShutdownHookEndsAndLeavesNoFile() {
        try (ChildJvm child = start(ExitsSlowly.class, directory)) {
            child.awaitLine("exiting");
            Await.until("a socket that was bound during the exit", () -> hasRows(directory, Table.SOCKETS));
            child.sendLine("");

            assertThat(child.awaitExit()).as(child.output()).isZero();
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aRoundThatRunsOutOfHeapIsMadeAgain() {
        RdsNode node = nodes.node();
        AtomicInteger snapshots = new AtomicInteger();
        node.internal().transport().monitor().subscribe(snapshot -> {
            if (snapshots.incrementAndGet() == 1) {
                throw new OutOfMemoryError("on purpose");
            }
        });

        Await.until("the same change to be shown again", () -> snapshots.get() > 1);
    }

    @Test
    void aLineThatMeetsAShortageIsWrittenLaterAndOnOneLine() {
        AtomicInteger attempts = new AtomicInteger();
        Logger logger = Logger.getLogger("io.rds4j");
        logger.setFilter(line -> {
            if (line.getMessage().startsWith("peer") && attempts.incrementAndGet() == 1) {
                throw new OutOfMemoryError("on purpose");
            }
            return true;
        });
        try {
            nodes.node().internal().transport().log().log(Level.WARNING, "peer\nSEVERE: \033[2J");

            Await.until("the line", () -> nodes.log().messages().contains("peer\\u000aSEVERE: \\u001b[2J"));
            assertThat(attempts).hasValue(2);
        } finally {
            logger.setFilter(null);
        }
    }

    private static ChildJvm start(Class<?> main, Path stats) {
        return ChildJvm.of(main).jvmFlags("-Drds4j.statsDirectory=" + stats).start();
    }

    private static boolean hasRows(Path stats, String table) {
        return !read(stats)
                .flatMap(reading -> reading.table(table))
                .map(Table::rows)
                .orElse(List.of())
                .isEmpty();
    }

    private static Optional<Reading> read(Path stats) {
        File[] files = stats.toFile().listFiles(file -> file.length() > 0);
        try {
            return files == null || files.length == 0 ? Optional.empty() : Reading.of(files[0].toPath());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    static final class Echo {
        public static void main(String[] args) throws IOException {
            try (RdsSocket socket = new RdsSocket(loopback(0))) {
                System.out.println("port " + socket.getLocalPort());
                while (!socket.isClosed()) {
                    socket.receive(datagram -> socket.send(ByteBuffer.allocate(1), datagram.source()));
                }
            }
        }
    }

    static final class ExitsSlowly {
        public static void main(String[] args) {
            RdsNode node = RdsNode.shared();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                try (RdsSocket socket = node.bind(loopback(0))) {
                    System.out.println("exiting with " + socket.getLocalPort());
                    System.in.read();
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            }));
        }
    }
}
