package io.rds4j.transport.internal.ring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.NumberedStream;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.wire.Header;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;

/** The least owner that a {@link RingLink} can have: it sends one numbered stream and checks another. */
final class QueuePairContractLinkEnd implements Link.Owner {
    final Counters counters = new Counters();
    final BufferPool<Chunk> pool = new BufferPool<>(Long.MAX_VALUE, Chunk::new);
    final RingLink link;
    final NumberedStream.Checker checker;

    private final NumberedStream messages;
    private final ByteBuffer arriving;
    private final int toSend;
    private int sent;

    QueuePairContractLinkEnd(QueuePair queuePair, Timers timers, NumberedStream messages, int toSend, int toReceive) {
        this.messages = messages;
        this.toSend = toSend;
        link = new RingLink(queuePair, this, timers, counters);
        checker = messages.checker(toReceive);
        arriving = ByteBuffer.allocate(messages.maxBytes());
    }

    @Override
    public boolean nextControl(OutgoingFrame control) {
        return false;
    }

    @Override
    public boolean nextMessage(OutgoingFrame message) {
        if (!hasOutgoing()) {
            return false;
        }
        byte[] payload = messages.payload(sent);
        Chunk chunk = pool.acquire(payload.length, null);
        chunk.write(0, payload, 0, payload.length);
        message.begin(chunk, payload.length).sequence(++sent);
        chunk.release();
        return true;
    }

    @Override
    public boolean hasOutgoing() {
        return sent < toSend;
    }

    @Override
    public long ack() {
        return checker.count();
    }

    @Override
    public void onFrame(Header header, DirectBuffer payload, int offset, int length) {
        if (header.isAckOnly()) {
            return;
        }
        assertThat(header.sequence()).isEqualTo(checker.count() + 1);
        assertThat(header.hasMark(Header.FIRST_FRAGMENT)).isEqualTo(arriving.position() == 0);
        payload.getBytes(offset, arriving, length);
        if (arriving.position() == header.length()) {
            checker.check(arriving.flip());
            arriving.clear();
        }
    }

    @Override
    public void onPartialFrame() {}

    @Override
    public void requestTransmit() {} // Every turn transmits.
}
