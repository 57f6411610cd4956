package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.core.Races;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class EngineLockRaceTest {
    @Test
    void workThatIsDelegatedIsDoneAndByOneThreadAtATime() {
        Races.explore(() -> {
            AtomicInteger queued = new AtomicInteger();
            int[] transmitted = new int[1];
            EngineLock turn = new EngineLock(() -> transmitted[0] += queued.getAndSet(0));
            Runnable send = () -> {
                queued.incrementAndGet();
                if (turn.enterOrDelegate()) {
                    turn.leave();
                }
            };

            Races.race(send, send);

            Races.check(transmitted[0] == 2, "both senders have left, and a datagram has not");
        });
    }
}
