package io.rds4j.transport.internal.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Ticket;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Who hears of it, and what is counted, when a flow to nobody gives datagrams up. */
class LossesTest {
    private static final long SOME_DAY_NANOS = Long.MAX_VALUE / 4;
    private static final long AS_A_THREAD_DOES = Long.MAX_VALUE;

    private final LoneEngine lone = new LoneEngine(LoneEngine.limits(true), new Counters());
    private final Endpoint endpoint = lone.engine.bind(LoneEngine.ADDRESS, lone);
    private final Flow flow = endpoint.flowTo(new InetSocketAddress(LoneEngine.IP, 2));
    private final List<Failure.Cause> futuresFailed = new ArrayList<>();

    @AfterEach
    void allMemoryComesBack() {
        lone.close();
    }

    @Test
    void aFlushThatIsWaitingIsWokenAndHearsOfTheLossOnce() {
        send();
        DeliveryWait flush = flush();
        List<Boolean> woken = new ArrayList<>();
        flush.waiters().add(() -> woken.add(flush.isDone()));
        assertThat(flow.fates().isWatched()).isTrue();

        cancel();

        assertThat(woken).containsExactly(true);
        assertThat(flow.fates().isWatched()).isFalse();
        assertThat(flush.tell().cause()).isEqualTo(Failure.Cause.CANCELLED);
        assertThat(flush().tell()).isNull();
    }

    @Test
    void aLossThatAnAbandonedFlushMissedIsToldToTheNext() {
        send();
        DeliveryWait abandoned = flush();
        abandoned.abandon();

        cancel();

        assertThat(abandoned.isDone()).isFalse();
        assertThat(flush().tell().cause()).isEqualTo(Failure.Cause.CANCELLED);
    }

    @Test
    void theFirstFailureStandsForAllUnlessOnlyALaterOneMayHaveArrived() {
        Failure unsent = failure(Failure.Cause.CLOSED, false);
        Failure sent = failure(Failure.Cause.PEER_LOST, true);

        assertThat(DeliveryWait.graver(unsent, sent)).isSameAs(sent);
        assertThat(DeliveryWait.graver(sent, unsent)).isSameAs(sent);
        assertThat(DeliveryWait.graver(unsent, failure(Failure.Cause.REJECTED, false)))
                .isSameAs(unsent);
        assertThat(DeliveryWait.graver(sent, failure(Failure.Cause.REJECTED, true)))
                .isSameAs(sent);
    }

    @Test
    void everyPromisedDatagramIsCountedAndTheNextTellsOfTheGap() {
        send();
        send();
        flow.backlog().join(newSend(SOME_DAY_NANOS));
        flow.backlog().join(newSend(AS_A_THREAD_DOES));
        assertThat(flow.backlog().endsInGap()).isFalse();

        assertThat(cancel()).as("a thread's datagram was never accepted").isEqualTo(3);

        assertThat(futuresFailed).containsExactly(Failure.Cause.CANCELLED, Failure.Cause.CANCELLED);
        assertThat(flow.undelivered().toMap()).containsExactly(entry(Failure.Cause.CANCELLED, 3L));
        assertThat(flow.backlog().endsInGap()).isTrue();
    }

    @Test
    void aWithdrawnSendIsCountedAndTellsNobody() {
        Ticket send = newSend(SOME_DAY_NANOS);
        flow.backlog().append(send);

        assertThat(flow.withdraw(send)).isTrue();

        assertThat(flow.undelivered().toMap()).containsExactly(entry(Failure.Cause.CANCELLED, 1L));
        assertThat(futuresFailed).isEmpty();
        assertThat(flush().tell()).isNull();
    }

    private void send() {
        assertThat(flow.backlog().append(new byte[8], 0, 8).isAccepted()).isTrue();
    }

    private DeliveryWait flush() {
        return new DeliveryWait(List.of(flow));
    }

    private int cancel() {
        return flow.giveUp(Failure.Cause.CANCELLED, "by the test");
    }

    private Failure failure(Failure.Cause cause, boolean mayHaveArrived) {
        return new Failure(flow.address(), cause, mayHaveArrived, "");
    }

    private Ticket newSend(long deadlineNanos) {
        return new Ticket(new byte[8], 0, 8, deadlineNanos) {
            @Override
            public void onDone() {}

            @Override
            public void onFailed(Failure failure) {
                futuresFailed.add(failure.cause());
            }

            @Override
            public void onUnreadable(RuntimeException thrown) {}
        };
    }
}
