package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Threads, descriptors and memory do not grow with use, and running out of descriptors is survived. */
class ResourcesTest {
    private static final long MIB = 1 << 20;
    private static final int ACCEPTS_FAILED = 0;
    private static final int DIALS_FAILED = 1;
    private static final int CPU_NANOS = 2;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private final InetSocketAddress address = Ports.freeAddress();

    @OnEachTransport
    void socketsAndNodesLeaveNothingBehindWhetherClosedOrDropped(Transport transport) {
        ChildJvm churn = cluster.add(Patient.jvm(Churn.class, transport).start());
        Commands.run(churn, "close-sockets", 10);
        Churn.Footprint start = Churn.Footprint.of(Commands.run(churn, "close-nodes", 2));

        for (int step = 0; step < 19; step++) {
            Commands.run(churn, "close-sockets", 500);
        }
        assertFlat(churn, start, "close-sockets", 500);
        assertFlat(churn, start, "drop-sockets", 500);
        assertFlat(churn, start, "close-nodes", 50);
        assertFlat(churn, start, "drop-nodes", 50);
    }

    @OnEachTransport
    void aProcessOutOfDescriptorsDoesNotSpinAndResumes(Transport transport) throws Exception {
        ChildJvm server = startStarved(transport);
        RdsSocket caller = Nodes.bind(nodes.node(defaults -> Patient.builder(transport)));
        RdsSocket called = Nodes.bind(nodes.node(defaults -> Patient.builder(transport)));

        Commands.run(server, "fail-to-bind");
        Commands.run(server, "send", called.getLocalPort());
        Numbers.send(caller, address, 0, 10);
        List<Long> before = awaitFailedAccepts(server, 2);
        long startNanos = System.nanoTime();
        List<Long> after = awaitFailedAccepts(server, before.get(ACCEPTS_FAILED) + 5);
        long elapsedNanos = System.nanoTime() - startNanos;

        assertThat(after.get(DIALS_FAILED)).isPositive();
        assertThat(after.get(ACCEPTS_FAILED)).isLessThan(1_000);
        assertThat(after.get(CPU_NANOS) - before.get(CPU_NANOS)).isLessThan(elapsedNanos / 5);
        Commands.run(server, "release", 50);
        Commands.run(server, "expect");
        Commands.run(server, "bind");
        Numbers.expect(called, 0, 10);
        assertTheLogWorks(server);
    }

    @Test
    void silentConnectionsThatTakeTheLastDescriptorsMakeWay() throws Exception {
        ChildJvm server = startStarved(Transport.TCP);
        Commands.run(server, "release", 5);
        for (int i = 0; i < 8; i++) {
            cluster.add(new RawPeer(address));
        }

        RdsSocket caller = Nodes.bind(nodes.node(defaults -> Patient.builder(Transport.TCP)));
        Numbers.send(caller, address, 0, 10);

        assertThat(Commands.run(server, "expect").get(ACCEPTS_FAILED)).isPositive();
        assertTheLogWorks(server);
    }

    private ChildJvm startStarved(Transport transport) {
        ChildJvm server = cluster.add(Patient.jvm(Starved.class, transport)
                .prefix("sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh")
                .jvmFlags("-XX:-UseContainerSupport") // Or the JVM itself opens and closes files now and then.
                .start(Integer.toString(address.getPort())));
        Commands.run(server, "hoard");
        return server;
    }

    /** A JDK class that needs a descriptor to initialize, and finds none, stays broken for the whole JVM. */
    private static void assertTheLogWorks(ChildJvm server) {
        Await.until("the cause is logged", () -> server.output().matches("(?s).*(ulimit -n|Error).*"));
        assertThat(server.output()).doesNotContain("Exception", "Error");
    }

    private static List<Long> awaitFailedAccepts(ChildJvm server, long least) {
        Await.until("accepts fail", () -> Commands.run(server, "measure").get(ACCEPTS_FAILED) >= least);
        return Commands.run(server, "measure");
    }

    /** What was dropped is freed on other threads, so this waits for the figures to come back down. */
    private static void assertFlat(ChildJvm churn, Churn.Footprint start, String cycle, int times) {
        Churn.Footprint first = Churn.Footprint.of(Commands.run(churn, cycle, times));
        Await.until(cycle + " takes " + first + " back to " + start, () -> {
            Churn.Footprint now = Churn.Footprint.of(Commands.run(churn, cycle, 0));
            return now.threads() <= start.threads() + 1 // The JDK's timer for futures, once started.
                    && now.descriptors() <= start.descriptors()
                    && now.directBytes() <= start.directBytes() + MIB
                    && now.mappedBytes() <= start.mappedBytes()
                    && now.heapBytes() <= start.heapBytes() + MIB;
        });
    }
}
