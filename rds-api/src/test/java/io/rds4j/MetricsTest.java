package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    /** A socket that is forgotten closes itself. */
    private final List<RdsSocket> held = new ArrayList<>();

    @TempDir
    Path directory;

    @Test
    void aNodeHasAnMxBeanUntilItCloses() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        RdsNode node = nodes.node(Transport.TCP);
        RdsSocket receiver = sendOneFrom(node);
        ObjectName name = new ObjectName("io.rds4j:type=Node,id=" + node.stats().nodeId());

        TabularData counters = (TabularData) server.getAttribute(name, "Counters");
        assertThat(counters.size()).isEqualTo(node.stats().counters().size());
        assertThat(counters.get(new Object[] {"datagrams_sent"}).get("value")).isEqualTo(1L);
        CompositeData connection = ((CompositeData[]) server.getAttribute(name, "Connections"))[0];
        assertThat(connection.get("transport")).isEqualTo("TCP");
        assertThat(connection.get("up")).isEqualTo(true);
        assertThat((String[]) connection.get("destinations")).containsExactly("127.0.0.1:" + receiver.getLocalPort());
        assertThat(((CompositeData[]) server.getAttribute(name, "Sockets"))[0].get("congested"))
                .isEqualTo(false);

        node.close();
        assertThat(server.isRegistered(name)).isFalse();
    }

    @Test
    void jmxIsStartedInTheBackgroundIfNobodyElseStartsIt() {
        try (ChildJvm child = ChildJvm.start(AwaitsItsBean.class)) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            assertThat(child.output()).contains("registered");
        }
    }

    @Test
    void micrometerShowsEveryCounterAndTellsNodesApart() throws IOException {
        MeterRegistry registry = new SimpleMeterRegistry();
        RdsNode busy = nodes.node();
        new RdsMetrics(busy, Tags.of("node", "busy")).bindTo(registry);
        new RdsMetrics(nodes.node(), Tags.of("node", "idle")).bindTo(registry);
        sendOneFrom(busy);

        assertThat(busy.stats().counters().keySet())
                .allSatisfy(name -> assertThat(
                                registry.get("rds4j." + name.replace('_', '.')).functionCounters())
                        .hasSize(2));
        assertThat(measure(registry, "rds4j.datagrams.sent", "busy")).isEqualTo(1);
        assertThat(measure(registry, "rds4j.datagrams.sent", "idle")).isZero();
        assertThat(measure(registry, "rds4j.sockets.open", "busy")).isEqualTo(1);
        assertThat(measure(registry, "rds4j.connections.up", "busy")).isEqualTo(1);
        assertThat(measure(registry, "rds4j.connections.down", "busy")).isZero();
    }

    @Test
    void prometheusNamesASlowReaderAtBothEndsUntilTheNodeCloses() throws IOException {
        RdsNode node = nodes.node();
        RdsSocket writer = Nodes.bind(node);
        RdsSocket reader = Nodes.bind(node);
        reader.setReceiveBufferSize(1);
        String socket = "socket=127.0.0.1:" + writer.getLocalPort();
        String destination = "destination=127.0.0.1:" + reader.getLocalPort();
        Scraper scraper = new Scraper();
        new RdsMetrics(node).bindTo(scraper.registry());

        Await.until("the pause, with a backlog", () -> {
            boolean full = !writer.trySend(ByteBuffer.allocate(100_000), Nodes.addressOf(reader));
            return full
                    && scraper.value("rds4j_destination_paused", socket, destination) == 1
                    && scraper.value("rds4j_destination_backlog_bytes", socket, destination) > 1_000_000
                    && scraper.value("rds4j_destinations_waiting", "resource=room") == 1
                    && scraper.value("rds4j_socket_congested", "socket=127.0.0.1:" + reader.getLocalPort()) == 1;
        });
        writer.cancelSentTo(Nodes.addressOf(reader));

        node.close();
        Await.until("the labels to go", () -> !scraper.registry().scrape().contains("socket="));
    }

    @Test
    void prometheusTellsAnAbsentDestinationFromAHealthyOneAndCountsItsLosses() throws IOException {
        RdsNode node = nodes.node();
        RdsSocket socket = Nodes.bind(node);
        RdsSocket reader = Nodes.bind(nodes.node());
        InetSocketAddress nobody = Ports.freeAddress();
        String healthy = "destination=127.0.0.1:" + reader.getLocalPort();
        String absent = "destination=127.0.0.1:" + nobody.getPort();
        Scraper scraper = new Scraper();
        new RdsMetrics(node).bindTo(scraper.registry());

        Nodes.send(socket, Nodes.addressOf(reader), "arrives");
        Nodes.send(socket, nobody, "one");
        Nodes.send(socket, nobody, "two");
        Await.until(
                "a round trip to one, and an ageing backlog for the other",
                () -> scraper.value("rds4j_destination_round_trip_seconds", healthy) > 0
                        && scraper.value("rds4j_destination_backlog_age_seconds", healthy) == 0
                        && scraper.value("rds4j_destination_backlog_age_seconds", absent) > 0.5
                        && scraper.value("rds4j_destinations_waiting", "resource=link") == 1);

        socket.cancelSentTo(nobody);
        Await.until(
                "the losses",
                () -> scraper.value("rds4j_destination_undelivered_total", absent, "reason=cancelled") == 2);
        assertThat(scraper.value("rds4j_destination_undelivered_total", healthy, "reason=cancelled"))
                .isZero();
        assertThat(scraper.value("rds4j_datagrams_undelivered_total")).isEqualTo(2);
    }

    @Test
    void whatACloseGivesUpIsCountedByReason() throws IOException {
        RdsNode node = nodes.node(builder -> builder.linger(Duration.ZERO));
        Scraper scraper = new Scraper();
        new RdsMetrics(node).bindTo(scraper.registry());

        try (RdsSocket socket = Nodes.bind(node)) {
            Nodes.send(socket, Ports.freeAddress(), "lost");
        }

        Await.until(
                "the loss",
                () -> scraper.value("rds4j_destination_undelivered_total", "destination=other", "reason=closed") == 1);
    }

    @Test
    void aNodeTakesOverTheMetersOfItsPredecessor() throws IOException {
        MeterRegistry registry = new SimpleMeterRegistry();
        RdsNode first = nodes.node();
        new RdsMetrics(first, Tags.of("node", "one")).bindTo(registry);
        first.close();

        RdsNode second = nodes.node();
        new RdsMetrics(second, Tags.of("node", "one")).bindTo(registry);
        sendOneFrom(second);

        assertThat(measure(registry, "rds4j.datagrams.sent", "one")).isEqualTo(1);
        assertThat(measure(registry, "rds4j.sockets.open", "one")).isEqualTo(1);
        assertThat(registry.find("rds4j.destinations.waiting").gauges()).hasSize(3);
    }

    @Test
    void prometheusShowsWhenItIsTheNodesBuffersThatHoldASenderUp() throws IOException {
        RdsNode node = nodes.node(
                builder -> builder.transport(Transport.TCP).bufferBytes(1 << 20).linger(Duration.ZERO));
        RdsSocket socket = Nodes.bind(node);
        RdsSocket reader = Nodes.bind(nodes.node());
        Scraper scraper = new Scraper();
        new RdsMetrics(node).bindTo(scraper.registry());

        var unusedReading = nodes.inBackground(() -> {
            while (!reader.isClosed()) {
                reader.receive(datagram -> {});
            }
        });
        var unusedSending = nodes.inBackground(() -> {
            while (!socket.isClosed()) {
                socket.send(ByteBuffer.allocate(200_000), Nodes.addressOf(reader));
            }
        });

        Await.until("the wait", () -> scraper.value("rds4j_destinations_waiting", "resource=buffers") == 1);
    }

    @Test
    void aNodeNeedsNeitherJmxNorMicrometerAndLeavesNoFileAtExit() {
        try (ChildJvm child = ChildJvm.of(TalksToItself.class)
                .jvmFlags("--limit-modules", "java.base,jdk.unsupported", "-Drds4j.statsDirectory=" + directory)
                .jvmFlags("-verbose:class")
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            assertThat(child.output())
                    .contains("received 1, files 1", "io.rds4j.RdsNode")
                    .doesNotContain("io.micrometer", "javax.management");
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aDirectoryThatCannotBeWrittenCostsOnlyTheFile() throws IOException {
        Path unwritable = Path.of("/proc");
        RdsNode node = nodeWithItsFileIn(unwritable);
        sendOneFrom(node);
        Await.until("the complaint", () -> nodes.log().messages().toString().contains("rds info will not see"));
        node.close();

        assertThat(node.stats().counter("datagrams_acknowledged")).isEqualTo(1);
        assertThat(nodes.log().messages())
                .filteredOn(line -> line.startsWith("rds info will not see this node"))
                .singleElement()
                .asString()
                .contains("/proc", "-Drds4j.statsDirectory");
    }

    @Test
    void whatIsReadAndWhatIsMovedInRemoteMemoryAreCounted() throws IOException {
        RdsNode node = nodes.node();
        RdsSocket socket = Nodes.bind(node);
        Nodes.send(socket, Nodes.addressOf(socket), "one");
        socket.flush(Await.DEADLINE);
        assertThat(node.stats().counter("datagrams_read")).isZero();
        Nodes.receive(socket);
        assertThat(node.stats().counter("datagrams_read")).isEqualTo(1);

        try (MemoryRegion region = node.allocateRegion(64)) {
            MemoryKey key = region.grant(0, 64, MemoryRegion.Access.values());
            RemoteRegion remote = socket.remoteRegion(Nodes.addressOf(socket), key);
            remote.read(0, ByteBuffer.allocate(10)).join();
            remote.write(0, ByteBuffer.allocate(20)).join();
            remote.fetchAndAdd(0, 1).join();
        }
        assertThat(node.stats().counters())
                .containsEntry("memory_bytes_read", 10L)
                .containsEntry("memory_bytes_written", 20L);
    }

    @Test
    void countersOutliveTheNodeAndItsFile() throws IOException {
        RdsNode node = nodeWithItsFileIn(directory);
        sendOneFrom(node);
        Await.until("the file", () -> directory.toFile().list().length == 1);
        node.close();

        assertThat(directory).isEmptyDirectory();
        assertThat(node.stats().counter("datagrams_acknowledged")).isEqualTo(1);
    }

    private RdsNode nodeWithItsFileIn(Path statsDirectory) {
        System.setProperty("rds4j.statsDirectory", statsDirectory.toString());
        try {
            return nodes.node();
        } finally {
            System.clearProperty("rds4j.statsDirectory");
        }
    }

    private RdsSocket sendOneFrom(RdsNode node) throws IOException {
        RdsSocket sender = Nodes.bind(node);
        RdsSocket receiver = Nodes.bind(nodes.node());
        Nodes.send(sender, Nodes.addressOf(receiver), "one");
        sender.flush(Await.DEADLINE);
        held.add(sender);
        held.add(receiver);
        return receiver;
    }

    private static double measure(MeterRegistry registry, String name, String node) {
        return registry.get(name)
                .tag("node", node)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    static final class AwaitsItsBean {
        public static void main(String[] args) throws Exception {
            ObjectName name = new ObjectName(
                    "io.rds4j:type=Node,id=" + RdsNode.shared().stats().nodeId());
            Await.until(
                    "the bean",
                    () -> MBeanServerFactory.findMBeanServer(null).stream()
                            .anyMatch(server -> server.isRegistered(name)));
            System.out.println("registered");
        }
    }

    static final class TalksToItself {
        public static void main(String[] args) throws IOException {
            RdsSocket socket = new RdsSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            socket.send(ByteBuffer.allocate(1), socket.getLocalSocketAddress());
            socket.receive(ByteBuffer.allocate(1));
            File directory = new File(System.getProperty("rds4j.statsDirectory"));
            Await.until("the file", () -> directory.list().length > 0);
            System.out.println("received " + RdsNode.shared().stats().counter("datagrams_received") + ", files "
                    + directory.list((parent, name) -> name.startsWith("rds4j-stats-")).length);
        }
    }
}
