package io.rds4j.transport.internal.fabric.shm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.TestStream;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShmFabricTest {
    @TempDir
    Path directory;

    @TempDir
    Path elsewhere;

    private final ArrayDeque<Runnable> jobs = new ArrayDeque<>();
    private TestStream.Pair streams;
    private Carrier carrier;
    private ShmFabric fabric;
    private Fabric.Setup offer;
    private Path file;

    @BeforeEach
    void makeAnOffer() throws IOException {
        streams = TestStream.connect(InetAddress.getLoopbackAddress());
        carrier = streams.dialler().carrier();
        fabric = new ShmFabric(directory, Runnable::run);
        offer = fabric.offer(carrier);
        file = Leftovers.list(directory).get(0);
    }

    @AfterEach
    void anAbandonedSetUpLeavesNothing() throws IOException {
        offer.close();
        assertThat(streams.dialler().isOpen()).isTrue();
        streams.close();
        Leftovers.assertNone(directory);
    }

    @Test
    void anOfferIsOnePrivatePage() throws IOException {
        assertThat(file).hasSize(4096).content(StandardCharsets.ISO_8859_1).startsWith("RDS4JSHM");
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void aLinkKeepsNeitherANameNorADescriptor() throws IOException {
        Fabric.Setup answer = fabric.answer(carrier, offer.message());
        assertThat(directory).isEmptyDirectory();

        offer.onAnswer(answer.message());

        assertThat(Leftovers.descriptors(directory)).isEmpty();
        assertThat(Leftovers.mappings(directory)).hasSize(2).allMatch(line -> line.endsWith("(deleted)"));
        answer.close();
    }

    @Test
    void aNodeWithEnoughLinksPrefersTcpUntilOneEnds() throws IOException {
        ShmFabric busy = new ShmFabric(directory, jobs::add);
        Fabric.Setup last = null;
        for (int i = 0; i < ShmFabric.ENOUGH_LINKS; i++) {
            busy.checkBetterThanTcp(carrier.remoteAddress());
            last = busy.answer(carrier, offer.message());
        }

        assertThatIOException().isThrownBy(() -> busy.checkBetterThanTcp(carrier.remoteAddress()));
        last.close();
        last.close();
        busy.checkBetterThanTcp(carrier.remoteAddress());
        busy.answer(carrier, offer.message());
        assertThatIOException().isThrownBy(() -> busy.checkBetterThanTcp(carrier.remoteAddress()));
    }

    @Test
    void anOfferCanBeTakenUpOnlyOnce() throws IOException {
        fabric.answer(carrier, offer.message()).close();

        assertRefused(offer.message(), "do not share");
    }

    @Test
    void namesADirectoryThatIsNotShared() {
        assertThatIOException()
                .isThrownBy(() -> new ShmFabric(elsewhere, Runnable::run)
                        .answer(carrier, offer.message())
                        .message())
                .withMessageStartingWith("the two ends do not share " + elsewhere);
    }

    @Test
    void namesAMissingDirectory() {
        Path missing = elsewhere.resolve("missing");
        String reason = "cannot use " + missing + ": no such directory";

        assertThatIOException()
                .isThrownBy(() ->
                        new ShmFabric(missing, Runnable::run).offer(carrier).message())
                .withMessage(reason);
        assertThatIOException()
                .isThrownBy(() -> new ShmFabric(missing, Runnable::run)
                        .answer(carrier, offer.message())
                        .message())
                .withMessage(reason);
    }

    @Test
    void aCopyOfTheFileIsNotTheFile() throws IOException {
        Files.copy(file, elsewhere.resolve(file.getFileName()));
        Fabric.Setup answer = new ShmFabric(elsewhere, Runnable::run).answer(carrier, offer.message());

        assertThatIOException().isThrownBy(() -> complete(answer.message())).withMessageContaining("4096 bytes");
        answer.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 4, 35, 37, 1024})
    void refusesAnOfferOfTheWrongLength(int bytes) throws IOException {
        assertRefused(Arrays.copyOf(offer.message(), bytes), "malformed");
    }

    @Test
    void refusesAnotherVersion() throws IOException {
        assertRefused(withBitFlipped(offer.message(), 0), "different shared-memory formats");
    }

    @Test
    void leavesAFileAloneWhoseProofThePeerDoesNotKnow() throws IOException {
        assertRefused(withBitFlipped(offer.message(), 35), "not the one that the peer offered");

        assertThat(file).hasSize(4096);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 8, 128, 4095})
    void refusesADamagedFirstPage(int offset) throws IOException {
        Files.write(file, withBitFlipped(Files.readAllBytes(file), offset));

        assertRefused(offer.message(), "not the one that the peer offered");
    }

    @Test
    void refusesAFileOfAnotherSize() throws IOException {
        Files.write(file, new byte[1], StandardOpenOption.APPEND);

        assertRefused(offer.message(), "not the one that the peer offered");
    }

    @Test
    void refusesASymbolicLink() throws IOException {
        Path target = Files.move(file, elsewhere.resolve("target"));
        Files.createSymbolicLink(file, target);

        assertRefused(offer.message(), "not a private, regular file");

        assertThat(target).hasSize(4096);
    }

    @Test
    void refusesAFileThatOthersCanOpen() throws IOException {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));

        assertRefused(offer.message(), "not a private, regular file");
    }

    @Test
    void refusesAnAnswerThatIsNotInTheMemory() throws IOException {
        Fabric.Setup answer = fabric.answer(carrier, offer.message());

        assertThatIOException()
                .isThrownBy(() -> complete(withBitFlipped(answer.message(), 0)))
                .withMessageContaining("not the same memory");
        answer.close();
    }

    @Test
    void refusesAnAnswerOfTheWrongLength() {
        assertThatIOException().isThrownBy(() -> offer.onAnswer(new byte[3])).withMessageContaining("malformed");
    }

    /** An interrupt would close any file that the caller touched. */
    @Test
    void leavesAllFileWorkToWorkersWhichWakeTheCarrier() throws IOException {
        ShmFabric delayed = new ShmFabric(elsewhere, jobs::add);

        Fabric.Setup dialling = delayed.offer(carrier);
        assertThat(dialling.message()).isNull();
        assertThat(elsewhere).isEmptyDirectory();
        runJobAndExpectWake();

        Fabric.Setup accepting = delayed.answer(carrier, dialling.message());
        assertThat(accepting.message()).isNull();
        assertThat(Leftovers.mappings(elsewhere)).isEmpty();
        runJobAndExpectWake();

        dialling.onAnswer(accepting.message());
        assertThat(dialling.poll()).isNull();
        runJobAndExpectWake();

        try (TestStream.Pair owned = streams) {
            streams = TestStream.connect(InetAddress.getLoopbackAddress());
            dialling.poll().close();
            accepting.poll().close();
            assertThat(owned.dialler().isOpen()).isFalse();
        }
        assertThat(jobs).isEmpty();
        Leftovers.assertNone(elsewhere);
    }

    @ParameterizedTest
    @CsvSource({"0, true", "0, false", "1, true", "1, false", "2, true", "2, false"})
    void leavesNothingWhenAbandonedWithAStepPending(int stepsDone, boolean inOrder) throws IOException {
        ShmFabric delayed = new ShmFabric(elsewhere, jobs::add);
        List<Fabric.Setup> setups = new ArrayList<>(List.of(delayed.offer(carrier)));
        if (stepsDone > 0) {
            jobs.remove().run();
            setups.add(delayed.answer(carrier, setups.get(0).message()));
        }
        if (stepsDone > 1) {
            jobs.remove().run();
            setups.get(0).onAnswer(setups.get(1).message());
        }
        assertThat(jobs).hasSize(1);

        setups.forEach(Fabric.Setup::close);
        while (!jobs.isEmpty()) {
            (inOrder ? jobs.removeFirst() : jobs.removeLast()).run();
        }

        Leftovers.assertNone(elsewhere);
    }

    @Test
    void aShortageOfHeapOnlyRulesTheFabricOut() {
        OutOfMemoryError shortage = new OutOfMemoryError("injected");
        Fabric.Setup starved = new ShmFabric(elsewhere, job -> {
                    throw shortage;
                })
                .offer(carrier);

        assertThatIOException().isThrownBy(starved::message).withCause(shortage);
        starved.close();
    }

    @Test
    void aTruncatedFileEndsTheLinkAndNotTheJvm() throws Exception {
        Fabric.Setup answer;
        try (FileChannel held = FileChannel.open(file, StandardOpenOption.WRITE)) {
            answer = fabric.answer(streams.acceptor().carrier(), offer.message());
            held.truncate(0);
        }
        // Java 17 raises the error some time after the access, so it gets a thread of its own to land on.
        CompletableFuture<Throwable> failure = new CompletableFuture<>();
        try (QueuePairEnd end = new QueuePairEnd(answer.poll(), streams.acceptor())) {
            Thread poller = new Thread(() -> failure.complete(catchThrowable(() -> {
                while (true) {
                    end.poll();
                }
            })));
            poller.setUncaughtExceptionHandler((thread, late) -> failure.complete(late));
            poller.start();
            poller.join();
        }

        assertThat(failure.get()).isInstanceOfAny(IOException.class, InternalError.class);
    }

    @Test
    void sweepsAwayOnlyOffersThatWereAbandoned() throws IOException {
        FileTime longAgo = FileTime.from(Instant.now().minus(LinkDirectory.ABANDONED_AFTER.multipliedBy(2)));
        Files.setLastModifiedTime(Files.createFile(elsewhere.resolve("rds4j-link-" + UUID.randomUUID())), longAgo);
        Path unrelated = Files.setLastModifiedTime(Files.createFile(elsewhere.resolve("rds4j-other")), longAgo);
        Path recent = Files.createFile(elsewhere.resolve("rds4j-link-" + UUID.randomUUID()));

        new ShmFabric(elsewhere, Runnable::run).offer(carrier).close();

        assertThat(Leftovers.list(elsewhere)).containsExactlyInAnyOrder(unrelated, recent);
    }

    private void assertRefused(byte[] message, String reason) {
        assertThatIOException()
                .isThrownBy(() -> fabric.answer(carrier, message).message())
                .withMessageContaining(reason);
    }

    private void complete(byte[] answer) throws IOException {
        offer.onAnswer(answer);
        offer.poll();
    }

    private void runJobAndExpectWake() throws IOException {
        streams.dialler().select();
        jobs.remove().run();
        assertThat(streams.dialler().select()).isTrue();
    }

    private static byte[] withBitFlipped(byte[] bytes, int offset) {
        bytes[offset] ^= 1;
        return bytes;
    }
}
