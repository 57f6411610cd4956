package io.rds4j.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rds4j.ConnectionStats;
import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.RdsMetrics;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteMemoryException;
import io.rds4j.RemoteRegion;
import io.rds4j.Transport;
import io.rds4j.Undelivered;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.ObjectName;

/**
 * The child's side of a {@link Peer}: one socket, steered by lines of input. Each command runs on a thread of its own
 * and answers with one line, and any failure ends the JVM. It runs on both versions, so it uses only the API of 0.1.0.
 */
final class PeerMain {
    private static final byte[] REGION_BYTES = NumberedStream.fixed(1, 3 << 20).payload(0);
    private static final int RESETS = 5;

    private final RdsNode node;
    private final RdsSocket socket;
    private final CompletableFuture<InetSocketAddress> firstSource = new CompletableFuture<>();
    private volatile MemoryRegion region;
    private volatile RdsSocket another;

    private PeerMain(RdsNode node) throws IOException {
        this.node = node;
        socket = node.bind(at("0"));
        socket.onUndelivered(report -> fail(new AssertionError(report)));
    }

    public static void main(String[] args) throws IOException {
        System.out.println("library " + RdsNode.class.getResource("RdsNode.class"));
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        PeerMain peer = null;
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ", -1);
            if (words[0].equals("open")) {
                peer = new PeerMain(
                        words.length == 1
                                ? RdsNode.shared()
                                : RdsNode.builder()
                                        .transport(Transport.valueOf(words[1]))
                                        .build());
                System.out.println("open: " + peer.socket.getLocalPort());
            } else {
                peer.start(words);
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private void start(String[] words) {
        new Thread(() -> {
                    try {
                        System.out.println(words[0] + ": " + command(words).call());
                    } catch (Throwable failure) {
                        fail(failure);
                    }
                })
                .start();
    }

    private Callable<Object> command(String[] words) {
        return switch (words[0]) {
            case "send" -> () -> send(Traffic.valueOf(words[1]), at(words[2]));
            case "answer" -> () -> send(Traffic.valueOf(words[1]), firstSource.get());
            case "receive" -> () -> receive(Traffic.valueOf(words[1]), Integer.parseInt(words[2]), words[3]);
            case "ping" -> () -> node.ping(at(words[1]), Await.DEADLINE);
            case "shrink" -> this::shrinkReceiveBuffer;
            case "await-paused" -> this::awaitPaused;
            case "grant" -> this::grant;
            case "use-region" -> () -> useRegion(at(words[1]), words[2]);
            case "check-region" -> this::checkRegion;
            case "counter" -> () -> node.stats().counter(words[1]);
            case "transports" -> this::transports;
            case "names" -> () -> String.join(" ", names());
            case "constants" -> PeerMain::enumConstants;
            case "bind-another" -> this::bindAnother;
            case "close-another" -> () -> another.closeAsync().get();
            case "close" -> this::close;
            default -> throw new IllegalArgumentException("No such command: " + words[0]);
        };
    }

    private int send(Traffic traffic, InetSocketAddress to) throws IOException {
        NumberedStream stream = traffic.from(node.stats().nodeId());
        for (int number = 0; number < traffic.count; number++) {
            socket.send(ByteBuffer.wrap(stream.payload(number)), to);
        }
        socket.flush(Await.DEADLINE);
        return traffic.count;
    }

    /** Returns how many of the senders showed a certificate. */
    private int receive(Traffic traffic, int senders, String manner) throws IOException {
        Map<UUID, NumberedStream.Checker> checkers = new HashMap<>();
        Map<UUID, Boolean> certified = new HashMap<>();
        for (int read = 0; read < senders * traffic.count; read++) {
            socket.receive(datagram -> {
                firstSource.complete(datagram.source());
                assertThat(datagram.followsGap()).as("follows a gap").isFalse();
                certified.put(
                        datagram.sourceNode(), !datagram.sourceCertificates().isEmpty());
                checkers.computeIfAbsent(
                                datagram.sourceNode(), id -> traffic.from(id).checker(traffic.count))
                        .check(datagram.payload());
            });
            if (manner.equals("slowly") && read % 64 == 0) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
            } else if (manner.equals("resetting") && read % (traffic.count / RESETS) == 0) {
                node.resetLinks();
            }
        }
        assertThat(checkers).hasSize(senders);
        checkers.values().forEach(NumberedStream.Checker::assertComplete);
        return (int) certified.values().stream().filter(shown -> shown).count();
    }

    private int bindAnother() throws IOException {
        another = node.bind(at("0"));
        return another.getLocalPort();
    }

    private int shrinkReceiveBuffer() throws IOException {
        socket.setReceiveBufferSize(64 << 10);
        return socket.getReceiveBufferSize();
    }

    private boolean awaitPaused() {
        Await.until(
                "a destination is paused",
                () -> node.stats().connections().stream()
                        .anyMatch(connection -> !connection.pausedDestinations().isEmpty()));
        return true;
    }

    private String grant() throws IOException {
        region = node.allocateRegion(Long.BYTES + REGION_BYTES.length);
        MemoryKey key = region.grant(0, Long.BYTES + REGION_BYTES.length, MemoryRegion.Access.values());
        byte[] encoded = new byte[MemoryKey.BYTES];
        key.encode().get(encoded);
        return HexFormat.of().formatHex(encoded);
    }

    /** Returns why a read beyond the grant failed. */
    private Object useRegion(InetSocketAddress owner, String key) throws Exception {
        RemoteRegion remote = socket.remoteRegion(
                owner, MemoryKey.decode(ByteBuffer.wrap(HexFormat.of().parseHex(key))));
        remote.write(Long.BYTES, ByteBuffer.wrap(REGION_BYTES)).get();
        ByteBuffer readBack = ByteBuffer.allocate(REGION_BYTES.length);
        remote.read(Long.BYTES, readBack).get();
        assertThat(Arrays.mismatch(readBack.array(), REGION_BYTES)).isEqualTo(-1);
        assertThat(remote.fetchAndAdd(0, 5).get()).isZero();
        assertThat(remote.compareAndSwap(0, 5, 42).get()).isEqualTo(5);
        return remote.read(REGION_BYTES.length, ByteBuffer.allocate(2 * Long.BYTES))
                .handle((done, failure) -> ((RemoteMemoryException) failure).reason())
                .get();
    }

    /** Returns the word that the atomics work on. */
    private long checkRegion() {
        ByteBuffer bytes = region.buffer().order(ByteOrder.nativeOrder());
        assertThat(bytes.slice(Long.BYTES, REGION_BYTES.length).mismatch(ByteBuffer.wrap(REGION_BYTES)))
                .isEqualTo(-1);
        return bytes.getLong(0);
    }

    private Object transports() {
        return node.stats().connections().stream()
                .map(ConnectionStats::transport)
                .distinct()
                .toList();
    }

    private List<String> names() throws JMException {
        List<String> names = new ArrayList<>();
        node.stats().counters().keySet().forEach(counter -> names.add("counter:" + counter));

        var registry = new SimpleMeterRegistry();
        new RdsMetrics(node).bindTo(registry);
        registry.forEachMeter(meter -> names.add("meter:" + meter.getId().getName()));

        var server = ManagementFactory.getPlatformMBeanServer();
        var bean = new ObjectName("io.rds4j:type=Node,id=" + node.stats().nodeId());
        Await.until("the node is in JMX", () -> server.isRegistered(bean));
        for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
            names.add("jmx:" + attribute.getName());
        }
        return names;
    }

    private static Object enumConstants() {
        return Stream.of(
                        Transport.values(),
                        Undelivered.Reason.values(),
                        RemoteMemoryException.Reason.values(),
                        MemoryRegion.Access.values())
                .map(Arrays::toString)
                .toList();
    }

    /** Returns how many datagrams were left over. */
    private int close() throws IOException {
        int surplus = socket.poll(datagram -> {}, Integer.MAX_VALUE);
        socket.flush(Duration.ofSeconds(1));
        node.close();
        return surplus;
    }

    private static InetSocketAddress at(String port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    }

    private static void fail(Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
