package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Virtual threads that wait in the library give up their carrier, so one carrier serves any number of them. */
@Tag("java21")
class VirtualThreadsTest {
    private static final int THREADS = 1_000;
    private static final String PINNED = "jdk.VirtualThreadPinned";

    @RegisterExtension
    final Cluster cluster = new Cluster();

    @OnEachTransport
    void aThousandBlockedOnOneCarrierAllFinishAndNoneIsPinned(Transport transport, @TempDir Path directory)
            throws IOException {
        Path recording = directory.resolve("pinned.jfr");
        ChildJvm child = cluster.add(Patient.jvm(Crowd.class, transport)
                .jvmFlags("-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1")
                .start(recording.toString()));

        Commands.run(child, "run");

        assertThat(RecordingFile.readAllEvents(recording))
                .filteredOn(event -> event.getEventType().getName().equals(PINNED))
                .extracting(event -> event.getThread().getJavaName())
                .containsOnly(PinsOnPurpose.class.getName());
    }

    /** Shows that the recording would catch a pinned thread: a class initializer pins on every Java version. */
    static final class PinsOnPurpose {
        static {
            Thread.currentThread().setName(PinsOnPurpose.class.getName());
            LockSupport.parkNanos(1_000_000);
        }
    }

    static final class Crowd {
        private final List<Thread> threads = new ArrayList<>();
        private final Queue<Exception> failures = new ConcurrentLinkedQueue<>();

        public static void main(String[] args) {
            Commands.serve((name, arguments) -> {
                try (Recording recording = new Recording()) {
                    recording.enable(PINNED).withThreshold(Duration.ZERO);
                    recording.start();
                    new Crowd().run();
                    recording.dump(Path.of(args[0]));
                }
                return List.of();
            });
        }

        /** The senders wait for a port that nobody has bound yet, and the receivers for a sender. */
        private void run() throws Exception {
            RdsNode otherNode = Patient.builder(Transport.AUTO).build();
            InetSocketAddress absent = Ports.freeAddress();
            RdsSocket sending = new RdsSocket(Cluster.loopback(0));
            RdsSocket receiving = new RdsSocket(Cluster.loopback(0));
            sending.setSendBufferSize(1);
            long backlog = Numbers.fill(sending, absent, 0);
            Queue<Long> received = new ConcurrentLinkedQueue<>();
            for (int i = 0; i < THREADS; i++) {
                long number = backlog + i;
                start(() -> sending.send(Numbers.payload(number), absent));
                start(() -> received.add(Numbers.receive(receiving).number()));
            }
            for (Thread thread : threads) {
                Await.until("a virtual thread blocks", () -> Blocked.isAsleep(thread));
            }

            RdsSocket forwarder = otherNode.bind(absent);
            start(() -> {
                Numbers.expect(forwarder, 0, backlog);
                for (int i = 0; i < THREADS; i++) {
                    forwarder.receive(datagram -> forwarder.send(datagram.payload(), addressOf(receiving)));
                }
                forwarder.flush(Await.DEADLINE);
                sending.close();
                otherNode.close();
            });
            start(PinsOnPurpose::new);
            for (Thread thread : threads) {
                thread.join();
            }

            assertThat(failures).isEmpty();
            assertThat(received.stream().sorted().toList()).isEqualTo(Numbers.range(backlog, backlog + THREADS));
        }

        /** By reflection, since the tests are compiled for Java 17. */
        private void start(Nodes.Task task) throws ReflectiveOperationException {
            Runnable body = () -> {
                try {
                    task.run();
                } catch (Exception e) {
                    failures.add(e);
                }
            };
            threads.add((Thread)
                    Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body));
        }
    }
}
