package io.rds4j.transport.internal.socket;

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
     * Completes on the socket's callback queue once {@code awaited} is ready. If the application cancels it or times it
     * out first, nothing is left behind.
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
            volatile boolean over;

            @Override
            public void run() {
                if (!awaited.isReady()) {
                    awaited.waiters().add(this);
                    return;
                }
                over = true;
                IOException failure = verdict.get();
                callbacks.execute(() -> complete(future, failure));
            }

            void withdraw() {
                if (!over) {
                    runner.run(() -> {
                        awaited.waiters().remove(this);
                        onAbandoned.run();
                    });
                }
            }
        }
        Watch watch = new Watch();
        runner.run(() -> {
            watch.run();
            if (!watch.over) {
                runner.handBack();
            }
        });
        afterwards(future, watch::withdraw);
        return future;
    }

    /** Runs {@code action} however the future ends. */
    static void afterwards(CompletableFuture<?> future, Runnable action) {
        CompletableFuture<?> unused = future.whenComplete((result, failure) -> action.run());
    }

    private static void complete(CompletableFuture<Void> future, @Nullable IOException failure) {
        if (failure == null) {
            future.complete(null);
        } else {
            future.completeExceptionally(failure);
        }
    }
}
