package io.rds4j.transport.internal.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Failure;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.node.AllowList;
import io.rds4j.transport.internal.node.Security;
import io.rds4j.transport.internal.node.Settings;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Frames that a real kernel does not send, and details of ours that it does not check, on a scripted queue pair. */
class RdmaFramesTest implements Host, Endpoint.Observer {
    private static final long TIMEOUT_NANOS = 1_000_000_000_000L;
    private static final int FRAME_BYTES = RdmaNetwork.SHAPE.frameBytes();
    private static final InetSocketAddress OWN = new InetSocketAddress("127.0.0.2", 4000);
    private static final InetSocketAddress PEER = new InetSocketAddress("127.0.0.3", 5000);

    private final Limits limits = new Limits(TIMEOUT_NANOS, TIMEOUT_NANOS, TIMEOUT_NANOS, 16 << 20, 1 << 20, 8, false);
    private final Engine engine = new Engine(limits, this, new Counters(), new Random(1));
    private final LinuxDialect dialect = new LinuxDialect(
            engine,
            null,
            new Settings(limits, "LINUX_RDMA", false, null, new Security(AllowList.EVERYONE, null, null)));
    private final Path path = dialect.pathForCaller(new Ends(OWN.getAddress(), PEER.getAddress()));
    private final Endpoint endpoint = engine.bind(OWN, this);
    private Scripted peer;

    @BeforeEach
    void connect() {
        peer = new Scripted();
        path.onCall(peer);
        peer.send(new Header(), 0);
    }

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

    @Override
    public void dial(Dial dial) {
        path.onDial(dial); // The dialect would first listen on an adapter, and there is none.
    }

    @Override
    public void wake() {}

    @Override
    public void log(Level level, String message) {}

    @Override
    public void onInternalError(Throwable error) {
        throw new AssertionError(error);
    }

    @Override
    public void onUndelivered(Message message, Failure failure) {
        throw new AssertionError(failure.toString());
    }

    @Override
    public void onUnreachable(Failure failure) {}

    private Flow send(int bytes) {
        Flow flow = endpoint.flowTo(PEER);
        flow.backlog().append(new byte[bytes], 0, bytes);
        settle();
        return flow;
    }

    private void settle() {
        for (int pass = 0; pass < 4; pass++) {
            engine.flush();
            engine.poll();
            engine.runTimers();
        }
    }

    private static Header data(long sequence, int length) {
        return new Header().sequence(sequence).length(length).ports(PEER.getPort(), OWN.getPort());
    }

    /** Carries one frame at a time, and completes every send at once. */
    final class Scripted implements QueuePair, Attempt {
        private final List<Header> received = new ArrayList<>();
        private final UnsafeBuffer frame = new UnsafeBuffer(new byte[Header.BYTES + FRAME_BYTES]);
        private final ArrayDeque<Long> completed = new ArrayDeque<>();
        private int frameLength;
        private boolean closed;

        void send(Header header, int payloadBytes) {
            header.writeTo(frame, 0);
            frameLength = Header.BYTES + payloadBytes;
            path.onReady();
            settle();
        }

        Header last() {
            return received.get(received.size() - 1);
        }

        @Override
        public Link poll() {
            LinuxConnection connection = path.connection();
            return RingLink.withoutCredits(
                    new RdmaFrames(this, connection), connection, engine.timers(), engine.counters());
        }

        @Override
        public int depth() {
            return RdmaNetwork.SHAPE.depth();
        }

        @Override
        public int frameBytes() {
            return FRAME_BYTES;
        }

        @Override
        public void postSends(WorkRequest first, int count) {
            WorkRequest request = first;
            for (int i = 0; i < count; i++, request = request.next()) {
                received.add(new Header().copyFrom(request.header()));
                completed.add(request.id());
            }
        }

        @Override
        public void postReceives(int count) {}

        @Override
        public void pollSends(Completions completions) {
            while (!completed.isEmpty()) {
                completions.onSent(completed.remove());
            }
        }

        @Override
        public boolean pollReceives(Completions completions) throws IOException {
            int length = frameLength;
            frameLength = 0;
            if (length > 0) {
                completions.onReceived(frame, 0, length);
            }
            return length > 0;
        }

        @Override
        public boolean arm() {
            return frameLength == 0;
        }

        @Override
        public boolean pollsCheaply() {
            return true;
        }

        @Override
        public void close() {
            closed = true;
        }
    }
}
