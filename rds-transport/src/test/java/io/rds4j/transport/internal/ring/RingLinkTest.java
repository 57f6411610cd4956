package io.rds4j.transport.internal.ring;

import static io.rds4j.transport.internal.ring.ModelPair.ALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.ring.ModelQueuePair.Frame;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The rules of the ring, one short story each. */
class RingLinkTest {
    private static final int FRAME_BYTES = 8;

    private ModelPair pair;
    private ModelEnd left;
    private ModelEnd right;

    @Test
    void aLoneMessageIsAcknowledgedAfterTheDelay() throws IOException {
        connect(32);
        pair.pass(7_000_000);
        left.send(1);
        pair.runUntilStill();
        pair.pass(ModelEnd.ACK_DELAY_NANOS - 1);
        right.link.acknowledgeWithin(ModelEnd.ACK_DELAY_NANOS); // A later deadline postpones nothing.
        right.transmit();
        assertThat(right.queuePair.sent).isEmpty();

        pair.pass(1);
        pair.runUntilStill();

        assertThat(headers(right)).singleElement().matches(Header::isAckOnly);
        assertThat(left.messagesUnacknowledged()).isZero();
        assertThat(right.count(Counter.ACKS_PIGGYBACKED)).isZero();
    }

    @Test
    void acksAndGrantsRideOnReplies() throws IOException {
        connect(256);
        for (int i = 0; i < 100; i++) {
            for (ModelEnd end : pair.ends()) {
                end.send(1);
                pair.runUntilStill();
                pair.pass(100_000);
            }
        }

        assertThat(headers(left)).hasSize(100).noneMatch(Header::isAckOnly);
        assertThat(headers(right)).hasSize(100).noneMatch(Header::isAckOnly);
        assertThat(left.count(Counter.ACKS_PIGGYBACKED)).isEqualTo(99);
        assertThat(right.count(Counter.ACKS_PIGGYBACKED)).isEqualTo(100);
        assertThat(right.count(Counter.CREDITS_GRANTED)).isEqualTo(96);
    }

    @Test
    void anAckLeavesThroughItsOwnRequestWhileTheRingIsFull() throws IOException {
        pair = new ModelPair(
                () -> {
                    ModelQueuePair likeAnAdapter = new ModelQueuePair(64, FRAME_BYTES);
                    likeAnAdapter.hasAckRequest = true;
                    return likeAnAdapter;
                },
                0);
        left = pair.left;
        right = pair.right;
        left.send(100 * FRAME_BYTES);
        left.transmit();
        right.send(1, Header.ACK_REQUIRED);
        right.transmit();
        right.queuePair.carry(ALL);

        left.turn();
        left.queuePair.carry(ALL);
        while (right.link.poll()) {
            right.transmit();
        }

        assertThat(left.link.usage().slotsInUse()).isEqualTo(left.link.usage().slots());
        assertThat(right.messagesUnacknowledged()).isZero();
        pair.runUntilStill();
        assertThat(right.messagesDelivered).isOne();
    }

    @Test
    void anAckOnlyFrameWaitsForThePreviousOne() throws IOException {
        connect(32);
        for (int i = 0; i < 2; i++) {
            left.link.acknowledgeWithin(0);
            left.transmit();
        }
        assertThat(left.queuePair.sent).hasSize(1);

        pair.runUntilStill();

        assertThat(left.queuePair.sent).hasSize(2);
    }

    @Test
    void aBatchOfCreditsWaitsAMomentWhileThePeerHasPlenty() throws IOException {
        connect(128);
        sendControls(left, 15);
        pair.runUntilQuiet();
        sendControls(left, 1);
        pair.runUntilStill();
        pair.pass(RingLink.GRANT_DELAY_NANOS - 1);
        pair.runUntilStill();
        assertThat(right.queuePair.sent).isEmpty();

        pair.pass(1);
        pair.runUntilStill();

        assertThat(headers(right)).extracting(Header::credit).containsExactly(16);
    }

    @Test
    void aQuarterOfTheRingIsGrantedAtOnce() throws IOException {
        connect(128);
        sendControls(left, 32);

        pair.runUntilStill();

        assertThat(headers(right)).extracting(Header::credit).containsExactly(32);
    }

    @Test
    void aGrantAbove255IsSpreadOverSeveralFrames() throws IOException {
        connect(1024);
        left.queuePair.immediate = true;
        sendControls(left, 640);
        left.transmit();
        while (right.link.poll()) {
            pair.checkAccounts();
        }

        pair.runUntilQuiet();

        assertThat(headers(right)).extracting(Header::credit).containsExactly(255, 255, 130);
        assertThat(left.link.usage().sendCredits()).isEqualTo(1024);
    }

    @Test
    void aChainIsOnePostAndWakesTheReceiverAtItsEnd() throws IOException {
        connect(32);
        pair.runUntilStill();
        left.send(5 * FRAME_BYTES);
        left.transmit();
        assertThat(left.queuePair.posts).isEqualTo(1);

        left.queuePair.carry(4);
        assertThat(right.turn()).isFalse();
        left.queuePair.carry(1);
        assertThat(right.link.arm()).isFalse();
        assertThat(right.turn()).isTrue();

        assertThat(right.messagesDelivered).isEqualTo(1);
        assertThat(right.link.arm()).isTrue();
    }

    @Test
    void aControlFrameTakesTheNextCreditBetweenFragments() throws IOException {
        connect(32);
        left.send(40 * FRAME_BYTES);
        left.transmit();
        left.sendControl(FRAME_BYTES);

        pair.runUntilStill();

        assertThat(headers(left).subList(30, 33)).extracting(Header::sequence).containsExactly(1L, 0L, 1L);
        assertThat(right.controlsDelivered).isEqualTo(1);
        assertThat(right.messagesDelivered).isEqualTo(1);
    }

    @Test
    void anAbandonedMessageGoesNoFurther() throws IOException {
        connect(32);
        left.send(40 * FRAME_BYTES);
        left.transmit();

        left.link.abandonMessage();
        left.forgetBacklog();
        pair.runUntilQuiet();

        assertThat(left.queuePair.sent).hasSize(31);
        assertThat(left.heldBytes()).isZero();
    }

    @Test
    void aBufferOutlivesItsAckWhileARequestRefersToIt() throws IOException {
        connect(32);
        left.send(1, Header.ACK_REQUIRED);
        left.transmit();
        left.queuePair.carry(ALL);
        right.turn();
        right.queuePair.carry(ALL);
        left.turn();
        assertThat(left.messagesUnacknowledged()).isZero();
        assertThat(left.heldBytes()).isPositive();

        left.queuePair.complete(ALL);

        assertThat(left.link.poll()).isTrue();
        assertThat(left.heldBytes()).isZero();
    }

    @Test
    void theLastCreditIsHeldBackAndTheStallCountedOnce() throws IOException {
        connect(32);
        sendControls(left, 31);
        left.transmit();
        assertThat(stalls(left)).as("nothing is waiting").containsExactly(0L, 0L, 0L);

        left.send(1);
        left.transmit();
        left.transmit();

        assertThat(left.link.usage()).isEqualTo(new Link.Usage(1, 31, 32));
        assertThat(stalls(left)).containsExactly(0L, 1L, 1L);
    }

    @Test
    void theLastCreditLeavesWithAGrant() throws IOException {
        connect(64);
        sendControls(right, 16);
        right.transmit();
        right.queuePair.carry(ALL);
        left.link.poll();
        left.send(65 * FRAME_BYTES);

        left.transmit();

        assertThat(left.link.usage().sendCredits()).isZero();
        assertThat(headers(left).get(63).credit()).isEqualTo(16);
        assertThat(stalls(left)).containsExactly(0L, 1L, 0L);
    }

    @Test
    void eachStallOfALongBacklogIsCountedByItsCause() throws IOException {
        connect(160);
        left.send(200 * FRAME_BYTES);
        for (int i = 0; i < 3; i++) {
            left.link.poll();
            left.transmit();
            left.queuePair.carry(ALL);
            left.queuePair.complete(ALL);
        }

        assertThat(left.queuePair.sent).hasSize(64 + 64 + 31);
        assertThat(stalls(left)).containsExactly(2L, 1L, 1L);
    }

    @Test
    void aSendThatTakesOverHalfASecondIsCounted() throws IOException {
        connect(32);
        pair.pass(7_000_000);
        for (int excessNanos = 0; excessNanos <= 1; excessNanos++) {
            left.sendControl(0);
            left.transmit();
            pair.pass(500_000_000 + excessNanos);
            pair.runUntilStill();

            assertThat(left.count(Counter.SLOW_SENDS)).isEqualTo(excessNanos);
        }
    }

    @Test
    void passesOnWhatOnlyTheFabricKnows() {
        connect(32);
        right.queuePair.immediate = true;
        left.link.onPartialFrame();

        assertThat(left.partialFrames).isEqualTo(1);
        assertThat(left.link.pollsCheaply()).isTrue();
        assertThat(right.link.pollsCheaply()).isFalse();
    }

    @Test
    void refusesARingThatWouldDeadlock() {
        assertThatIllegalArgumentException().isThrownBy(() -> connect(31)).withMessageContaining("32 or more");
    }

    @Test
    void refusesAFrameOfImpossibleLength() {
        connect(32);
        assertRefused(new Header(), Header.BYTES - 1, "47 bytes");
        assertRefused(new Header(), Header.BYTES + FRAME_BYTES + 1, "57 bytes");
    }

    @Test
    void refusesAGrantBeyondTheRing() {
        connect(32);
        assertRefused(new Header().credit(1), Header.BYTES, "more credits than its ring holds");
    }

    @Test
    void refusesAFrameWithoutACredit() throws IOException {
        connect(33);
        left.link.credits().addPosted(32);
        left.link.onReceived(new SafeBuffer(new byte[Header.BYTES]), 0, Header.BYTES);

        assertRefused(new Header(), Header.BYTES, "without a credit");
    }

    @Test
    void refusesACompletionOfWhatIsNotOutstanding() throws IOException {
        connect(32);
        left.send(1);
        left.transmit();

        assertThatIllegalStateException().isThrownBy(() -> left.link.onSent(1));
        left.link.onSent(0);
        assertThatIllegalStateException().isThrownBy(() -> left.link.onSent(0));
    }

    private void connect(int depth) {
        pair = new ModelPair(depth, FRAME_BYTES, 0);
        left = pair.left;
        right = pair.right;
    }

    private void assertRefused(Header header, int length, String reason) {
        SafeBuffer frame = new SafeBuffer(new byte[2 * Header.BYTES]);
        header.writeTo(frame, 0);
        assertThatExceptionOfType(ProtocolException.class)
                .isThrownBy(() -> left.link.onReceived(frame, 0, length))
                .withMessageContaining(reason);
    }

    /** Control frames use credits and make no ack due. */
    private static void sendControls(ModelEnd end, int count) {
        for (int i = 0; i < count; i++) {
            end.sendControl(0);
        }
    }

    private static List<Header> headers(ModelEnd end) {
        return end.queuePair.sent.stream().map(Frame::header).toList();
    }

    /** Stalls for slots, stalls for credits, and how many of the latter held the last credit. */
    private static List<Long> stalls(ModelEnd end) {
        return List.of(
                end.count(Counter.SEND_RING_STALLS),
                end.count(Counter.CREDIT_STALLS),
                end.count(Counter.LAST_CREDIT_HELD));
    }
}
