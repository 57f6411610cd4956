package io.rds4j.transport.internal.fabric.shm;

import static io.rds4j.transport.internal.ring.QueuePairEnd.awaitWake;
import static io.rds4j.transport.internal.ring.QueuePairEnd.runUntil;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.ring.QueuePairContract;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShmQueuePairTest extends QueuePairContract {
    private static final int LARGEST = Header.BYTES + ShmQueuePair.FRAME_BYTES;

    @TempDir
    Path directory;

    /** The test's own view of the link, through which it plays a peer that has gone wrong. */
    private LinkMemory view;

    @Override
    protected Ends connect(Carrier dialler, Carrier acceptor) throws IOException {
        Fabric.Setup offer = new ShmFabric(directory, Runnable::run).offer(dialler);
        try (FileChannel file = FileChannel.open(Leftovers.list(directory).get(0), READ, WRITE)) {
            Fabric.Setup answer = new ShmFabric(directory, Runnable::run).answer(acceptor, offer.message());
            offer.onAnswer(answer.message());
            view = LinkMemory.map(file);
            return new Ends(offer.poll(), answer.poll());
        }
    }

    @Override
    protected void assertReleased() throws IOException {
        view.unmap();
        Leftovers.assertNone(directory);
    }

    @Test
    void makesNoSystemCallWhileBothEndsPoll() throws IOException {
        dialler.post(repeat(40, frameBytes()));
        assertThat(dialler.isAllSent()).isFalse();

        for (int turn = 0; turn < 100; turn++) {
            dialler.poll();
            acceptor.poll();
        }

        assertThat(acceptor.received()).hasSize(40);
        assertThat(dialler.stream().systemCalls() + acceptor.stream().systemCalls())
                .isZero();
    }

    @Test
    void ringsOncePerSleep() throws IOException {
        acceptor.arm();

        dialler.post(1);
        dialler.post(2);

        assertThat(dialler.stream().systemCalls()).isOne();
    }

    @Test
    void ringsAgainIfTheStreamHadNoRoom() throws IOException {
        acceptor.arm();
        dialler.stream().limitWrites(0);
        dialler.post(1);
        dialler.stream().limitWrites(1);

        dialler.arm();

        awaitWake(acceptor.stream());
        assertThat(dialler.stream().shortWrites()).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void wakesAWriterThatFoundTheRingFull(boolean armedBeforeThePost) throws IOException {
        if (armedBeforeThePost) {
            dialler.arm();
        }
        dialler.post(repeat(10, frameBytes()));
        if (!armedBeforeThePost) {
            dialler.arm();
        }
        assertThat(dialler.stream().select()).isFalse();

        acceptor.poll();

        awaitWake(dialler.stream());
        runUntilDelivered(0, 10);
    }

    @Test
    void fillsTheRingToItsLastRecordWithoutOverwritingTheFirst() throws IOException {
        int recordBytes = 4096;
        int frames = 2 * Ring.BYTES / recordBytes;
        dialler.post(repeat(frames, recordBytes - Ring.LEAD_BYTES - Header.BYTES));

        runUntilDelivered(0, frames);

        assertThat(acceptor.poll()).isFalse();
    }

    @Test
    void deliversAFullRingBeforeReportingThePeersClose() throws IOException {
        dialler.post(repeat(200, 2000));
        dialler.close();
        awaitWake(acceptor.stream());

        assertThatThrownBy(() -> runUntil(() -> false, acceptor)).isInstanceOf(IOException.class);

        assertThat(acceptor.received()).hasSize(200);
    }

    @Test
    void losesNoWakeUpBetweenTwoThreads() throws Exception {
        int frames = 3000;
        FutureTask<Void> other = new FutureTask<>(() -> exchange(acceptor, frames), null);
        new Thread(other).start();

        exchange(dialler, frames);

        other.get();
        assertThat(dialler.received()).hasSize(frames).isEqualTo(acceptor.received());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Header.BYTES - 1, LARGEST + 1, Integer.MAX_VALUE, Integer.MIN_VALUE, Ring.WRAP})
    void rejectsABadLength(int length) {
        scribbleLead(0, Ring.lead(0, length));

        assertCorrupt(acceptor);
        assertThat(acceptor.received()).isEmpty();
    }

    @Test
    void rejectsARecordOfAnotherLap() {
        scribbleLead(0, Ring.lead(Ring.BYTES, Header.BYTES));

        assertCorrupt(acceptor);
    }

    @Test
    void rejectsARecordThatRunsPastTheEnd() throws IOException {
        dialler.post(repeat(7, frameBytes()));
        long position = 7L * Ring.recordBytes(LARGEST);
        scribbleLead(position, Ring.lead(position, LARGEST));

        assertCorrupt(acceptor);
        assertThat(acceptor.received()).hasSize(7);
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, Ring.BYTES, Long.MAX_VALUE, Long.MIN_VALUE})
    void rejectsAnImpossibleReleasedPosition(long position) {
        Ring ring = view.toAcceptor();
        ring.memory().putLong(ring.releasedOffset(), position);

        assertThatThrownBy(() -> dialler.post(repeat(8, frameBytes()))).isInstanceOf(ProtocolException.class);
    }

    @Test
    void failsWithoutAFaultWhenUsedAfterClose() {
        acceptor.close();

        assertThatThrownBy(() -> acceptor.queuePair().arm()).isInstanceOf(IndexOutOfBoundsException.class);
    }

    private void scribbleLead(long position, long lead) {
        Ring ring = view.toAcceptor();
        ring.memory().putLong(ring.offsetOf(position), lead);
    }

    private static void assertCorrupt(QueuePairEnd end) {
        assertThatThrownBy(() -> runUntil(() -> false, end))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining("corrupt");
    }

    /** Sends bursts, some larger than the ring, and sleeps until the peer's like burst has come. */
    private void exchange(QueuePairEnd end, int frames) {
        Random random = new Random(1);
        try {
            for (int sent = 0; sent < frames; ) {
                int burst = Math.min(frames - sent, 1 + random.nextInt(20));
                end.post(repeat(burst, random.nextInt(8) == 0 ? frameBytes() : random.nextInt(300)));
                sent += burst;
                int expected = sent;
                runUntil(() -> end.isAllSent() && end.received().size() >= expected, end);
            }
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
