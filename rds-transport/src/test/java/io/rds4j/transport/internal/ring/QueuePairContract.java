package io.rds4j.transport.internal.ring;

import static io.rds4j.transport.internal.ring.QueuePairEnd.awaitWake;
import static io.rds4j.transport.internal.ring.QueuePairEnd.runUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.TestStream;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * What every fabric's {@link QueuePair} must do. One thread drives both ends, and polls an armed end again only after
 * a wake-up, so a lost one fails whichever test runs into it.
 */
public abstract class QueuePairContract {
    protected QueuePairEnd dialler;
    protected QueuePairEnd acceptor;

    private TestStream.Pair streams;

    /** The two ends of one link. */
    public record Ends(QueuePair dialler, QueuePair acceptor) {}

    /** Makes a link from the two ends of a TCP connection. */
    protected abstract Ends connect(Carrier dialler, Carrier acceptor) throws IOException;

    /** Where the TCP connection is made. */
    protected InetAddress address() throws IOException {
        return InetAddress.getLoopbackAddress();
    }

    /** Checks, after every test and with both ends closed, that the fabric's own resources are back. */
    protected void assertReleased() throws IOException {}

    /** Goes through a fabric's set-up in the order that the handshake does. */
    public static Ends setUp(Fabric dialling, Carrier dialler, Fabric accepting, Carrier acceptor) throws IOException {
        Fabric.Setup offer = dialling.offer(dialler);
        Fabric.Setup answer = accepting.answer(acceptor, offer.message());
        offer.onAnswer(answer.message());
        return new Ends(awaitQueuePair(offer), awaitQueuePair(answer));
    }

    @BeforeEach
    final void openLink() throws IOException {
        streams = TestStream.connect(address());
        Ends ends = connect(streams.dialler().carrier(), streams.acceptor().carrier());
        dialler = new QueuePairEnd(ends.dialler(), streams.dialler());
        acceptor = new QueuePairEnd(ends.acceptor(), streams.acceptor());
    }

    @AfterEach
    final void closeLink() throws IOException {
        if (acceptor == null) {
            streams.close();
            return;
        }
        if (streams.dialler().isOpen()) {
            dialler.close();
        }
        if (streams.acceptor().isOpen()) {
            acceptor.close();
        }
        assertReleased();
    }

    @Test
    final void bothEndsAgreeOnTheirSizes() {
        assertThat(depth()).isEqualTo(acceptor.queuePair().depth()).isGreaterThanOrEqualTo(QueuePair.MIN_DEPTH);
        assertThat(frameBytes()).isEqualTo(acceptor.queuePair().frameBytes()).isBetween(1, QueuePair.MAX_FRAME_BYTES);
    }

    @Test
    final void anIdleLinkReportsNothing() throws IOException {
        assertThat(dialler.poll()).isFalse();
        assertThat(acceptor.poll()).isFalse();
    }

    @Test
    final void carriesEverySizeFromEmptyToAFullFrame() throws IOException {
        int[] sizes = IntStream.of(0, 1, 7, 8, 9, 63, 64, 65, 511, 512, 513, 4096, frameBytes() - 1, frameBytes())
                .filter(bytes -> bytes <= frameBytes())
                .toArray();
        for (int bytes : sizes) {
            dialler.post(bytes);
            acceptor.post(bytes);
        }

        runUntilDelivered(sizes.length, sizes.length);

        assertThat(acceptor.received()).isEqualTo(Arrays.stream(sizes).boxed().toList());
        assertThat(dialler.received()).isEqualTo(acceptor.received());
    }

    @Test
    final void keepsChainsInOrderWhileReceivesAreReposted() throws IOException {
        int total = 0;
        for (int round = 0; total < 3 * depth(); round++) {
            int first = total;
            int[] chain = IntStream.range(first, first + 1 + 7 * round % QueuePair.MIN_DEPTH)
                    .map(i -> i % 11 == 0 ? frameBytes() : 37 * i % Math.min(frameBytes(), 2000))
                    .toArray();
            dialler.post(chain);
            total += chain.length;

            runUntilDelivered(0, total);

            assertThat(acceptor.received().subList(first, total))
                    .isEqualTo(Arrays.stream(chain).boxed().toList());
        }
    }

    @Test
    final void reportsSignalledRequestsOnly() throws IOException {
        dialler.postSignallingEvery(4, repeat(10, 100));
        dialler.post(repeat(3, 100));

        runUntilDelivered(0, 13);

        assertThat(dialler.completed()).containsExactly(3L, 7L, 9L, 12L);
        assertThat(acceptor.completed()).isEmpty();
    }

    @Test
    final void losesNothingToAReaderThatDoesNotPoll() throws IOException {
        int frames = fillThePeersReceives(dialler);
        dialler.arm();

        runUntilDelivered(0, frames);

        assertThat(acceptor.received()).hasSize(frames).containsOnly(frameBytes());
    }

    @Test
    final void bothEndsMayBeBackedUpAtOnce() throws IOException {
        int frames = fillThePeersReceives(dialler);
        fillThePeersReceives(acceptor);

        runUntilDelivered(frames, frames);

        assertThat(dialler.received()).hasSize(frames).isEqualTo(acceptor.received());
    }

    @Test
    final void wakesAnArmedReaderEveryTime() throws IOException {
        for (int round = 1; round <= 5; round++) {
            acceptor.arm();
            dialler.post(round);

            awaitWake(acceptor.stream());

            runUntilDelivered(0, round);
        }
        assertThat(acceptor.received()).containsExactly(1, 2, 3, 4, 5);
    }

    @Test
    final void wakesAReaderForAChainThatOutgrowsTheFabricsBuffers() throws IOException {
        acceptor.arm();
        dialler.post(repeat(QueuePair.MIN_DEPTH, frameBytes()));

        runUntilDelivered(0, QueuePair.MIN_DEPTH);

        assertThat(dialler.completed()).containsExactly(QueuePair.MIN_DEPTH - 1L);
    }

    @Test
    final void doesNotSleepThroughAFrameThatCameBeforeArming() throws IOException {
        dialler.post(1);
        runUntil(dialler::isAllSent, dialler);

        if (acceptor.queuePair().arm()) {
            awaitWake(acceptor.stream());
        }

        runUntilDelivered(0, 1);
        assertThat(acceptor.received()).containsExactly(1);
    }

    @Test
    final void deliversWhatWasSentBeforeReportingThePeersClose() throws IOException {
        dialler.post(10, 20, 30);
        runUntil(dialler::isAllSent, dialler);
        dialler.close();

        assertThatIOException().isThrownBy(() -> runUntil(() -> false, acceptor));

        assertThat(acceptor.received()).containsExactly(10, 20, 30);
    }

    @Test
    final void wakesAnArmedEndWhenThePeerCloses() {
        dialler.arm();
        acceptor.close();

        awaitWake(dialler.stream());

        assertThatIOException().isThrownBy(() -> runUntil(() -> false, dialler));
    }

    @Test
    final void closesWithSendsUnderWay() throws IOException {
        fillThePeersReceives(dialler);

        dialler.close();

        // The close has overwritten and freed every payload, and the acceptor checks each frame that it still gets.
        assertThatIOException().isThrownBy(() -> runUntil(() -> false, acceptor));
        acceptor.close();
        assertThat(dialler.stream().isOpen()).isFalse();
        assertThat(acceptor.stream().isOpen()).isFalse();
    }

    @Test
    final void carriesARingLinkOneWay() throws IOException {
        runRingLinks(2 * depth(), 0);
    }

    @Test
    final void carriesARingLinkBothWays() throws IOException {
        runRingLinks(2 * depth(), 2 * depth());
    }

    protected final int depth() {
        return dialler.queuePair().depth();
    }

    protected final int frameBytes() {
        return dialler.queuePair().frameBytes();
    }

    /** Runs both ends until they have received that many frames, and all that they posted is complete. */
    protected final void runUntilDelivered(int toDialler, int toAcceptor) throws IOException {
        runUntil(
                () -> dialler.received().size() == toDialler
                        && acceptor.received().size() == toAcceptor
                        && dialler.isAllSent()
                        && acceptor.isAllSent(),
                dialler,
                acceptor);
    }

    protected static int[] repeat(int count, int bytes) {
        return IntStream.range(0, count).map(i -> bytes).toArray();
    }

    /** Posts as many full frames as a ring link could have outstanding. */
    private int fillThePeersReceives(QueuePairEnd end) throws IOException {
        int frames = Math.min(depth(), 64);
        end.postSignallingEvery(SendRing.SIGNAL_INTERVAL, repeat(frames, frameBytes()));
        return frames;
    }

    private void runRingLinks(int forth, int back) throws IOException {
        Timers timers = new Timers();
        NumberedStream messages = NumberedStream.mixed(1, 3 * frameBytes());
        var left = new QueuePairContractLinkEnd(dialler.queuePair(), timers, messages, forth, back);
        var right = new QueuePairContractLinkEnd(acceptor.queuePair(), timers, messages, back, forth);
        while (!left.checker.isComplete() || !right.checker.isComplete()) {
            boolean idle = true;
            for (RingLink link : List.of(left.link, right.link)) {
                idle &= !link.poll();
                link.transmit();
            }
            if (idle && timers.nextDeadlineNanos() != Timers.NEVER) {
                timers.advanceTo(timers.nextDeadlineNanos());
                timers.runDue();
            } else if (idle && left.link.arm() && right.link.arm()) {
                awaitWake(dialler.stream(), acceptor.stream());
            }
        }

        assertThat(left.counters.get(Counter.FRAGMENT_CHAINS)).isPositive();
        assertThat(left.counters.get(Counter.CREDITS_RECEIVED)).isPositive();
        for (QueuePairContractLinkEnd end : List.of(left, right)) {
            end.link.close();
            end.pool.trim();
            assertThat(end.pool.allocatedBytes()).as("payloads still held").isZero();
        }
    }

    private static QueuePair awaitQueuePair(Fabric.Setup setup) {
        AtomicReference<QueuePair> queuePair = new AtomicReference<>();
        Await.until("the set-up yields its queue pair", () -> {
            queuePair.set(setup.poll());
            return queuePair.get() != null;
        });
        return queuePair.get();
    }
}
