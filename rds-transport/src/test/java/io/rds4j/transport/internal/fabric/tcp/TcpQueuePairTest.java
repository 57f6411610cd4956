package io.rds4j.transport.internal.fabric.tcp;

import static io.rds4j.transport.internal.ring.QueuePairEnd.runUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.fabric.TestStream;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.QueuePairContract;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import io.rds4j.transport.internal.wire.Header;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TcpQueuePairTest extends QueuePairContract {
    /** Shared by every end, as a node's links share it. */
    private final TcpBuffers buffers = new TcpBuffers();

    @Override
    protected Ends connect(Carrier dialler, Carrier acceptor) {
        return new Ends(queuePair(dialler.stream()), queuePair(acceptor.stream()));
    }

    @Override
    protected void assertReleased() {
        assertThat(buffers.reader).isNull();
        buffers.free();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 52, 53, 700})
    void resumesShortWritesWhereverTheyStop(int bytesPerWrite) throws IOException {
        dialler.stream().limitWrites(bytesPerWrite);
        acceptor.stream().limitWrites(bytesPerWrite);
        dialler.post(0, 5, GatheringWrite.INLINE_BYTES + 1, GatheringWrite.INLINE_BYTES, 0);
        dialler.post(1000);
        acceptor.post(900, 1);

        runUntilDelivered(2, 6);

        assertThat(acceptor.received()).containsExactly(0, 5, 513, 512, 0, 1000);
        assertThat(dialler.received()).containsExactly(900, 1);
        assertThat(dialler.stream().shortWrites()).isPositive();
    }

    @Test
    void writesAChainInOneCall() throws IOException {
        dialler.post(10, 2000, 0, 3000, 10);

        assertThat(dialler.stream().systemCalls()).isOne();
    }

    @Test
    void keepsEachLinksPartialFrameWhileAnotherUsesTheBuffer() throws IOException {
        try (TestStream.Pair streams = TestStream.connect(address());
                QueuePairEnd other = new QueuePairEnd(queuePair(streams.acceptor()), streams.acceptor())) {
            ByteBuffer first = frame(9000);
            ByteBuffer second = frame(7000);
            for (int bytes : new int[] {2, 2, 30, 100, 5000}) {
                writePart(first, bytes, dialler.stream(), acceptor);
                writePart(second, bytes + 1, streams.dialler(), other);
            }
            write(dialler.stream(), first);
            write(streams.dialler(), second);

            runUntil(() -> acceptor.received().size() + other.received().size() == 2, acceptor, other);

            assertThat(acceptor.received()).containsExactly(9000);
            assertThat(other.received()).containsExactly(7000);
        }
    }

    @Test
    void doesNotHandAClosedLinksPartialFrameToTheNext() throws IOException {
        try (TestStream.Pair streams = TestStream.connect(address());
                QueuePairEnd other = new QueuePairEnd(queuePair(streams.acceptor()), streams.acceptor())) {
            writePart(frame(500), 100, streams.dialler(), other);
        }
        dialler.post(20);

        runUntilDelivered(0, 1);

        assertThat(acceptor.received()).containsExactly(20);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, Header.BYTES - 1, Header.BYTES + QueuePair.MAX_FRAME_BYTES + 1, -1, Integer.MAX_VALUE})
    void rejectsABadLength(int length) throws IOException {
        write(dialler.stream(), ByteBuffer.allocate(Integer.BYTES).putInt(0, length));

        assertThatThrownBy(() -> runUntil(() -> false, acceptor))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining(Integer.toUnsignedString(length));
    }

    @Test
    void deliversNoPartOfAFrameThatWasCutOff() throws IOException {
        writePart(frame(500), 499, dialler.stream(), acceptor);
        dialler.close();

        assertThatThrownBy(() -> runUntil(() -> false, acceptor)).isInstanceOf(EOFException.class);
        assertThat(acceptor.received()).isEmpty();
    }

    private QueuePair queuePair(Stream stream) {
        return new TcpQueuePair(stream, buffers, TcpQueuePair.DEPTH, QueuePair.MAX_FRAME_BYTES);
    }

    private static ByteBuffer frame(int payloadBytes) {
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + Header.BYTES + payloadBytes);
        new Header().length(payloadBytes).writeTo(new SafeBuffer(frame), Integer.BYTES);
        return frame.putInt(0, Header.BYTES + payloadBytes)
                .put(Integer.BYTES + Header.BYTES, QueuePairEnd.payload(0, payloadBytes));
    }

    private static void writePart(ByteBuffer frame, int bytes, Stream from, QueuePairEnd to) throws IOException {
        int before = to.partialFrames();
        write(from, frame.slice(frame.position(), bytes));
        frame.position(frame.position() + bytes);
        runUntil(() -> to.partialFrames() > before, to);
    }

    private static void write(Stream stream, ByteBuffer bytes) throws IOException {
        stream.write(new ByteBuffer[] {bytes}, 1);
        assertThat(bytes.hasRemaining()).isFalse();
    }
}
