package io.rds4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** What the tests of futures and watches share. */
final class Outcomes {
    /** Longer than any test, so that a failure is never this timeout. */
    static final Duration LONG = Await.DEADLINE.multipliedBy(10);

    private Outcomes() {}

    static ByteBuffer bytes(String text) {
        return UTF_8.encode(text);
    }

    static UndeliveredException assertUndelivered(Future<?> fate, Undelivered.Reason reason, boolean mayHaveArrived) {
        UndeliveredException failure = (UndeliveredException) assertThatThrownBy(fate::get)
                .cause()
                .isInstanceOf(UndeliveredException.class)
                .actual();
        assertThat(failure.reason()).as(failure.getMessage()).isEqualTo(reason);
        assertThat(failure.mayHaveArrived()).as(failure.getMessage()).isEqualTo(mayHaveArrived);
        return failure;
    }

    /** A watch's listener, from which a test takes the events one by one. */
    static final class Events implements Consumer<PeerEvent> {
        final BlockingQueue<PeerEvent> untaken = new LinkedBlockingQueue<>();

        static Events of(RdsSocket watcher, SocketAddress peer) {
            Events events = new Events();
            watcher.watch(peer, events);
            return events;
        }

        @Override
        public void accept(PeerEvent event) {
            untaken.add(event);
        }

        PeerEvent next(boolean up) throws InterruptedException {
            PeerEvent event = untaken.poll(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
            assertThat(event).as("an event that says %s", up ? "up" : "down").isNotNull();
            assertThat(event.isUp()).as("%s", event).isEqualTo(up);
            return event;
        }

        PeerEvent next(boolean up, RdsNode node) throws InterruptedException {
            PeerEvent event = next(up);
            assertThat(event.node()).isEqualTo(node.stats().nodeId());
            assertThat(event.nodeName()).isEqualTo(node.stats().name());
            return event;
        }
    }
}
