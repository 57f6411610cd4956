package io.rds4j.cong.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class LinkWindowPropertiesTest {
    private static final String SEED = "16385";
    private static final long MILLIS = 1_000_000;

    private record Piece(long aheadBytes, long sentNanos, long acknowledgedNanos, int bytes) {}

    @Property(seed = SEED, tries = 100)
    void theWindowKeepsAPathBusyAndItsQueueShort(
            @ForAll @IntRange(min = 10, max = 10_000) int megabits, @ForAll @IntRange(max = 100) int roundTripMillis) {
        double bytesPerNano = megabits / 8000.0;
        LinkWindow window = new LinkWindow();
        Queue<Piece> underWay = new ArrayDeque<>();
        long nowNanos = 0;
        long wireFreeNanos = 0;
        long unacknowledgedBytes = 0;
        long firstTripNanos = -1;

        for (int acks = 0; acks < 20_000; acks++) {
            while (window.isOpen(unacknowledgedBytes)) {
                int bytes = window.pieceBytes();
                boolean settled = acks > 15_000;
                assertThat(settled && wireFreeNanos < nowNanos)
                        .as("the wire stood idle")
                        .isFalse();
                wireFreeNanos = Math.max(wireFreeNanos, nowNanos) + (long) (bytes / bytesPerNano);
                unacknowledgedBytes += bytes;
                underWay.add(new Piece(unacknowledgedBytes, nowNanos, wireFreeNanos + roundTripMillis * MILLIS, bytes));
            }
            Piece oldest = underWay.remove();
            nowNanos = oldest.acknowledgedNanos();
            firstTripNanos = firstTripNanos < 0 ? nowNanos : firstTripNanos;
            unacknowledgedBytes -= oldest.bytes();
            window.onAcknowledged(oldest.aheadBytes(), nowNanos - oldest.sentNanos());
        }

        long fittingBytes = (long) ((2 * firstTripNanos + LinkWindow.SLACK_NANOS) * bytesPerNano);
        assertThat(window.isOpen(Math.max(LinkWindow.MIN_BYTES, fittingBytes * 11 / 10)))
                .isFalse();
    }

    @Property(seed = SEED, tries = 300)
    void noAckClosesItForGoodOrMoreThanDoublesWhatWasUnderWay(
            @ForAll List<@LongRange(max = 1L << 36) Long> aheadBytes,
            @ForAll @LongRange(max = 1L << 40) long firstTripNanos) {
        LinkWindow window = new LinkWindow();
        long mostBytes = 2 * LinkWindow.MIN_BYTES;
        long tripNanos = firstTripNanos;
        for (long bytes : aheadBytes) {
            window.onAcknowledged(bytes, tripNanos);
            tripNanos = (31 * tripNanos + bytes) % (1L << (bytes % 40));
            mostBytes = Math.max(mostBytes, bytes);

            assertThat(window.isOpen(LinkWindow.MIN_BYTES - 1)).isTrue();
            assertThat(window.isOpen(2 * mostBytes)).isFalse();
            assertThat(window.pieceBytes()).isBetween(LinkWindow.MIN_PIECE_BYTES, 4 * LinkWindow.MIN_PIECE_BYTES);
        }
    }

    @Property(seed = SEED, tries = 100)
    void aLateAckForLittleDoesNotNarrowIt(
            @ForAll @LongRange(max = LinkWindow.MIN_BYTES - 1) long aheadBytes,
            @ForAll @LongRange(max = 1L << 40) long tripNanos) {
        LinkWindow window = new LinkWindow();
        window.onAcknowledged(0, MILLIS);

        window.onAcknowledged(aheadBytes, tripNanos);

        assertThat(window.isOpen(4 * LinkWindow.MIN_BYTES - 1)).isTrue();
    }
}
