package io.rds4j.transport.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cong.internal.Budget;
import io.rds4j.transport.internal.buffer.BufferPool;
import org.junit.jupiter.api.Test;

class SendQueueTest {
    private static final int MIB = 1 << 20;

    private final Signals signals = new Signals();
    private final SendQueue queue = new SendQueue(
            new BufferPool<>(2 * MIB, Message::new),
            new Budget(MIB).newAccount(),
            signals.newSignal(() -> {}),
            MIB,
            true);

    @Test
    void aSendThatWakesOnlyAfterItsDeliveryDoesNotSilenceTheNext() {
        Ticket blocked = new Ticket(new byte[8], 0, 8, Ticket.BLOCKING) {
            @Override
            public void onDone() {}

            @Override
            public void onFailed(Failure failure) {}

            @Override
            public void onUnreadable(RuntimeException thrown) {}
        };
        queue.join(blocked);
        assertThat(queue.admitNext(blocked)).isTrue();
        assertThat(queue.remove(queue.take(), false)).isFalse();

        queue.announce();
        signals.run();

        assertThat(queue.append(new byte[8], 0, 8)).isEqualTo(SendQueue.Outcome.FIRST);
        assertThat(signals.isEmpty()).isFalse();
    }
}
