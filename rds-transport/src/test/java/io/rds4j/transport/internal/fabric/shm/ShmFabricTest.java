package io.rds4j.transport.internal.fabric.shm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.TestStream;
import io.rds4j.transport.internal.ring.QueuePairContract;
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
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmFabricTest {
    @TempDir
    Path directory;

    @TempDir
    Path elsewhere;

    private TestStream.Pair streams;
    private Carrier carrier;
    private ShmFabric fabric;
    private Fabric.Setup offer;
    private Path file;

    @BeforeEach
    void makeAnOffer() throws IOException {
        streams = TestStream.connect(InetAddress.getLoopbackAddress());
        carrier = streams.dialler().carrier();
        fabric = new ShmFabric(directory);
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
    void anOfferCanBeTakenUpOnlyOnce() throws IOException {
        fabric.answer(carrier, offer.message()).close();

        assertRefused(offer.message(), "do not share");
    }

    @Test
    void namesADirectoryThatIsNotShared() {
        assertThatIOException()
                .isThrownBy(() -> new ShmFabric(elsewhere).answer(carrier, offer.message()))
                .withMessageStartingWith("the two ends do not share " + elsewhere);
    }

    @Test
    void namesAMissingDirectory() {
        Path missing = elsewhere.resolve("missing");
        String reason = "cannot use " + missing + ": no such directory";

        assertThatIOException()
                .isThrownBy(() -> new ShmFabric(missing).offer(carrier))
                .withMessage(reason);
        assertThatIOException()
                .isThrownBy(() -> new ShmFabric(missing).answer(carrier, offer.message()))
                .withMessage(reason);
    }

    @Test
    void aCopyOfTheFileIsNotTheFile() throws IOException {
        Files.copy(file, elsewhere.resolve(file.getFileName()));
        Fabric.Setup answer = new ShmFabric(elsewhere).answer(carrier, offer.message());

        assertThatIOException()
                .isThrownBy(() -> offer.onAnswer(answer.message()))
                .withMessageContaining("4096 bytes");
        answer.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 4, 35, 37, 1024})
    void refusesAnOfferOfTheWrongLength(int bytes) {
        assertRefused(Arrays.copyOf(offer.message(), bytes), "malformed");
    }

    @Test
    void refusesAnotherVersion() {
        assertRefused(withBitFlipped(offer.message(), 0), "different shared-memory formats");
    }

    @Test
    void leavesAFileAloneWhoseProofThePeerDoesNotKnow() {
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
                .isThrownBy(() -> offer.onAnswer(withBitFlipped(answer.message(), 0)))
                .withMessageContaining("not the same memory");
        answer.close();
    }

    @Test
    void refusesAnAnswerOfTheWrongLength() {
        assertThatIOException().isThrownBy(() -> offer.onAnswer(new byte[3])).withMessageContaining("malformed");
    }

    @Test
    void setsUpUnderAHailOfInterrupts() throws Exception {
        FutureTask<Boolean> links = new FutureTask<>(() -> {
            Thread.currentThread().interrupt();
            for (int i = 0; i < 10; i++) {
                try (TestStream.Pair pair = connectUninterrupted()) {
                    QueuePairContract.Ends ends = QueuePairContract.setUp(
                            fabric,
                            pair.dialler().carrier(),
                            fabric,
                            pair.acceptor().carrier());
                    ends.dialler().close();
                    ends.acceptor().close();
                }
            }
            return Thread.currentThread().isInterrupted();
        });
        Thread thread = new Thread(links);
        thread.start();
        while (!links.isDone()) {
            thread.interrupt();
            Thread.onSpinWait();
        }

        assertThat(links.get()).isTrue();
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

        new ShmFabric(elsewhere).offer(carrier).close();

        assertThat(Leftovers.list(elsewhere)).containsExactlyInAnyOrder(unrelated, recent);
    }

    private void assertRefused(byte[] message, String reason) {
        assertThatIOException()
                .isThrownBy(() -> fabric.answer(carrier, message))
                .withMessageContaining(reason);
    }

    private static TestStream.Pair connectUninterrupted() throws IOException {
        return Uninterrupted.call(() -> TestStream.connect(InetAddress.getLoopbackAddress()));
    }

    private static byte[] withBitFlipped(byte[] bytes, int offset) {
        bytes[offset] ^= 1;
        return bytes;
    }
}
