package io.rds4j.transport.internal.dialect.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.wire.Header;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Frames that a real kernel does not send, and details of ours that it does not check, on a scripted queue pair. */
class RdmaFramesTest extends ScriptedRdma {
    @Test
    void everyFrameIsSealedAndUnmarkedAndTheLastOfABurstAsksForAnAck() {
        send(FRAME_BYTES + 1);

        assertThat(peer.received)
                .extracting(Header::length, Header::flags)
                .containsExactly(
                        tuple(8192, Header.CONGESTION_MAP),
                        tuple(8192, Header.CONGESTION_MAP),
                        tuple(FRAME_BYTES + 1, Header.ACK_REQUIRED),
                        tuple(FRAME_BYTES + 1, Header.ACK_REQUIRED));
        assertThat(peer.received).allSatisfy(header -> {
            assertThat(header.hasMark(Header.FIRST_FRAGMENT)).isFalse();
            assertThat(header.passesChecksum()).isTrue();
            assertThat(header.credit(1).passesChecksum())
                    .as("it has a checksum")
                    .isFalse();
        });
    }

    @Test
    void aNewLinkResendsUnderTheSameNumberAndStartsWithoutAnAck() {
        peer.send(data(9, 1), 1);
        Flow flow = send(1);
        Header original = peer.last();

        connect();
        Header resent = peer.last();
        peer.send(new Header().ack(original.sequence() - 1), 0);

        assertThat(original.ack()).isEqualTo(9);
        assertThat(resent.ack()).isZero();
        assertThat(resent.sequence()).isEqualTo(original.sequence());
        assertThat(resent.flags()).isEqualTo(Header.RETRANSMITTED | Header.ACK_REQUIRED);
        assertThat(flow.backlog().pendingBytes()).isPositive();
        peer.send(new Header().ack(original.sequence()), 0);
        assertThat(flow.backlog().pendingBytes()).isZero();
    }

    @Test
    void anAckMayComeBetweenFragmentsAndADuplicateIsAcknowledged() {
        peer.send(data(5, FRAME_BYTES + 1), FRAME_BYTES);
        peer.send(new Header(), 0);
        peer.send(data(5, FRAME_BYTES + 1), 1);
        peer.send(data(4, 1).flags(Header.RETRANSMITTED | Header.ACK_REQUIRED), 1);

        assertThat(engine.counters().get(Counter.DATAGRAMS_RECEIVED)).isOne();
        assertThat(peer.last().isAckOnly()).isTrue();
        assertThat(peer.last().ack()).isEqualTo(4);
    }

    @Test
    void noCreditIsNeededOrGranted() {
        int frames = 3 * peer.depth();
        for (int i = 1; i <= frames; i++) {
            peer.send(data(i, 1).credit(255), 1);
            send(1);
        }

        assertThat(engine.counters().get(Counter.DATAGRAMS_RECEIVED)).isEqualTo(frames);
        assertThat(peer.received).hasSize(2 + frames).allMatch(header -> header.credit() == 0);
    }

    @ParameterizedTest
    @MethodSource
    void badInputEndsTheLinkAndDeliversNothing(Consumer<Scripted> input) {
        input.accept(peer);

        assertThat(peer.closed).isTrue();
        assertThat(engine.counters().get(Counter.PROTOCOL_ERRORS)).isOne();
        assertThat(engine.receiveBudget().usedBytes()).isZero();
    }

    static Stream<Named<Consumer<Scripted>>> badInputEndsTheLinkAndDeliversNothing() {
        return Stream.of(
                Named.of("a wrong checksum", peer -> peer.send(data(1, 1).seal().sequence(2), 1)),
                Named.of("less than a header", peer -> peer.send(data(1, 0), -1)),
                Named.of("more than announced", peer -> peer.send(data(1, 1), 2)),
                Named.of("an empty fragment", peer -> peer.send(data(1, 1), 0)),
                Named.of("over 1 MiB", peer -> peer.send(data(1, (1 << 20) + 1), FRAME_BYTES)),
                Named.of("an ack for what was never sent", peer -> peer.send(new Header().ack(Long.MAX_VALUE), 0)),
                Named.of("a fragment for another port", peer -> {
                    peer.send(data(1, FRAME_BYTES + 1), FRAME_BYTES);
                    peer.send(data(1, FRAME_BYTES + 1).ports(5000, 4001), 1);
                }));
    }
}
