package io.rds4j.transport.internal.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.Jazzer;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs Jazzer on both parsers, for a fixed number of inputs from a fixed seed. With {@code -Dfuzz.seconds=N} it runs
 * for that long instead, from a new seed. An input that fails is kept in {@code target}.
 */
class FuzzTest {
    private static final int SECONDS_TO_RUN = Integer.getInteger("fuzz.seconds", 0);

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // The wait for the fuzzer has its own deadline.
    void badHandshakesOnlyEndTheirHandshake(@TempDir Path corpus) throws IOException {
        HandshakeMessage.Profile profile =
                new HandshakeMessage.Profile("peer", new HandshakeMessage.Home(1, LoneEngine.IP));
        HandshakeMessage hello = new HandshakeMessage.Hello(1, 2, LoneEngine.PEER_TERMS, profile);
        HandshakeMessage welcome = new HandshakeMessage.Welcome(2, LoneEngine.PEER_TERMS, LoneEngine.ADDRESS, profile);
        HandshakeMessage open = new HandshakeMessage.Attach(1, new UUID(0, 2), true, true, 3, 0);
        HandshakeMessage resume = new HandshakeMessage.Attach(1, new UUID(0, 2), false, true, 5, 0);
        int redial = HandshakeFuzzer.DIAL | HandshakeFuzzer.DROP_LINKS;
        addSample(corpus, 0, hello, open, hello, resume, hello, resume);
        addSample(
                corpus, redial, welcome, new HandshakeMessage.Attached(0), welcome, new HandshakeMessage.Superseded(8));
        addSample(corpus, redial, welcome, new HandshakeMessage.Attached(0), welcome, new HandshakeMessage.Forgotten());
        addSample(
                corpus,
                0,
                new HandshakeMessage.Rejected("no"),
                new HandshakeMessage.Declined("no"),
                new HandshakeMessage.Commit(0, "yes"));
        addSample(corpus, redial, new HandshakeMessage.Rejected("no"));
        addSample(corpus, 0, new HandshakeMessage.Offer(1, new byte[4]), new HandshakeMessage.Answer(new byte[4]));

        String output = fuzz(HandshakeFuzzer.class, corpus);

        assertCounted(output, Counter.LINKS_OPENED, Counter.HANDSHAKES_REJECTED, Counter.DIALS_FAILED);
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void badFramesOnlyEndTheirLink(@TempDir Path corpus) throws IOException {
        // Any bytes are a script. These spare Jazzer its slow growth from one byte.
        Random random = new Random(1);
        for (int i = 0; i < 100; i++) {
            byte[] sample = new byte[300];
            random.nextBytes(sample);
            Files.write(corpus.resolve("sample-" + i), sample);
        }

        Files.write(corpus.resolve("tour"), FrameFuzzer.tour());
        Files.write(corpus.resolve("tour-2"), FrameFuzzer.tourOfVersion2());

        String output = fuzz(FrameFuzzer.class, corpus);

        assertCounted(
                output,
                Counter.PROTOCOL_ERRORS,
                Counter.DATAGRAMS_RECEIVED,
                Counter.MESSAGES_REFUSED,
                Counter.CONGESTION_MAPS_RECEIVED,
                Counter.DATAGRAMS_ACKNOWLEDGED,
                Counter.ROOM_GRANTS_SENT,
                Counter.ROOM_REQUESTS_SENT);
    }

    private static String fuzz(Class<?> target, Path corpus) {
        try (ChildJvm jazzer = ChildJvm.of(Jazzer.class)
                .jvmFlags("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
                .start(
                        "--target_class=" + target.getName(),
                        "--instrumentation_includes=io.rds4j.**",
                        "--custom_hook_includes=io.rds4j.**",
                        "--reproducer_path=target",
                        "-artifact_prefix=target/",
                        "-max_len=1024",
                        // On Linux a child inherits its parent's peak size, so that limit would judge this JVM. -Xmx
                        // bounds the fuzzer.
                        "-rss_limit_mb=0",
                        SECONDS_TO_RUN > 0 ? "-max_total_time=" + SECONDS_TO_RUN : "-runs=10000",
                        SECONDS_TO_RUN > 0 ? "-seed=0" : "-seed=1",
                        corpus.toString())) {
            int exitCode = jazzer.awaitExit(Duration.ofMinutes(5).plusSeconds(SECONDS_TO_RUN));
            assertThat(exitCode).as(jazzer.output()).isZero();
            jazzer.output().lines().filter(line -> line.contains("DONE")).forEach(System.out::println);
            return jazzer.output();
        }
    }

    /**
     * A target prints its counters at the end, which shows that the inputs got past the first check. The samples alone
     * must reach these, as Jazzer's mutations differ between runs even from one seed.
     */
    private static void assertCounted(String output, Counter... counters) {
        for (Counter counter : counters) {
            assertThat(output).containsPattern("\\b" + counter.label() + "=[1-9]");
        }
    }

    private static void addSample(Path corpus, int steps, HandshakeMessage... greetings) throws IOException {
        ByteArrayOutputStream sample = new ByteArrayOutputStream();
        for (HandshakeMessage greeting : greetings) {
            ByteBuffer message = HandshakeCodec.encode(greeting);
            sample.write(steps);
            sample.write(message.array(), message.arrayOffset(), message.limit());
        }
        Files.write(corpus.resolve("sample-" + Arrays.hashCode(sample.toByteArray())), sample.toByteArray());
    }
}
