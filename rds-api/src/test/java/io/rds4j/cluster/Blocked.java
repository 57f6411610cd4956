package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.Nodes;
import io.rds4j.fixtures.Await;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** A call that is known to be asleep inside the library, so that what ends it has really woken it. */
final class Blocked {
    private Blocked() {}

    static Future<?> start(Nodes nodes, Nodes.Task task) {
        AtomicReference<Thread> caller = new AtomicReference<>();
        Future<?> call = nodes.inBackground(() -> {
            caller.set(Thread.currentThread());
            task.run();
        });
        Await.until("the call blocks", () -> caller.get() != null && isAsleep(caller.get()));
        return call;
    }

    static Throwable failureOf(Future<?> call) {
        return assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(() -> call.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS))
                .actual()
                .getCause();
    }

    /** By its stack, since a thread that sleeps in a selector counts as runnable. */
    static boolean isAsleep(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().startsWith("io.rds4j.transport")
                        && frame.getMethodName().equals("sleep"));
    }
}
