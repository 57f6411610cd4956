package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns what a thread could wait for into a future. */
final class Futures {
    private Futures() {}

    /**
     * Completes on {@code callbacks} once {@code awaited} is ready. If the application cancels it or times it out
     * first, nothing is left behind.
     *
     * @param verdict asked in the engine when it is ready: the exception to fail with, or null
     */
    static CompletableFuture<Void> of(
            EngineRunner runner,
            Callbacks callbacks,
            Awaited awaited,
            Supplier<@Nullable IOException> verdict,
            Runnable onAbandoned) {
        CompletableFuture<Void> future = new CompletableFuture<>();
        final class Watch implements Runnable {
            final Runnable completion = this::complete;
            final Signal retry = runner.newSignal(this);

            @Nullable
            IOException failure;

            volatile boolean over;

            void begin() {
                runner.beginUnattendedWait();
                run();
            }

            /** It may be woken in the middle of an update, which no throw must break off. */
            @Override
            public void run() {
                try {
                    look();
                } catch (OutOfMemoryError shortage) {
                    retry.raise();
                    runner.wake();
                }
            }

            void look() {
                if (over) {
                    return;
                } else if (failure == null && !awaited.isReady()) {
                    awaited.waiters().add(this);
                    return;
                }
                failure = failure != null ? failure : verdict.get();
                callbacks.execute(completion);
                over = true;
                runner.endUnattendedWait();
            }

            void complete() {
                if (failure == null) {
                    future.complete(null);
                } else {
                    future.completeExceptionally(failure);
                }
            }

            void withdraw() {
                if (!over) {
                    runner.run(() -> {
                        if (!over) {
                            over = true;
                            runner.endUnattendedWait();
                            awaited.waiters().remove(this);
                            onAbandoned.run();
                        }
                    });
                }
            }
        }
        Watch watch = new Watch();
        runner.run(watch::begin);
        afterwards(future, watch::withdraw);
        return future;
    }

    /** Runs {@code action} however the future ends. */
    static void afterwards(CompletableFuture<?> future, Runnable action) {
        CompletableFuture<?> unused = future.whenComplete((result, failure) -> action.run());
    }
}
