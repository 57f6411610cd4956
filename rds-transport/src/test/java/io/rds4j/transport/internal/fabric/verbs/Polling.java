package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Waits for a call that returns null until it is ready, and lets its exception through. */
interface Polling<T> {
    T poll() throws IOException;

    static <T> T until(Polling<T> call) throws IOException {
        long startNanos = System.nanoTime();
        while (true) {
            T result = call.poll();
            if (result != null) {
                return result;
            }
            assertThat(System.nanoTime() - startNanos).isLessThan(Await.DEADLINE.toNanos());
            LockSupport.parkNanos(1_000_000);
        }
    }
}
