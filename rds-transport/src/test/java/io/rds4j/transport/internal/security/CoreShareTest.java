package io.rds4j.transport.internal.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CoreShareTest {
    private static final long ENDLESS_NANOS = TimeUnit.HOURS.toNanos(1);

    private final List<String> done = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> release = new CompletableFuture<>();

    @AfterEach
    void freeTheCore() {
        release.complete(null);
    }

    @Test
    void onlyNewHandshakesWaitForACoreAndTheNewestGoesFirst() throws InterruptedException {
        CoreShare share = withItsOneCoreBusy(ENDLESS_NANOS);
        Thread older = awaitParked(() -> share.begin(() -> done.add("older"), () -> false));
        awaitParked(() -> share.begin(() -> done.add("abandoned"), () -> true));
        awaitParked(() -> share.begin(() -> done.add("newer"), () -> false));

        share.carryOn(() -> done.add("under way"));
        freeTheCore();
        older.join();

        assertThat(done).containsExactly("under way", "newer", "older");
    }

    @Test
    void workThatHangsIsNoLongerCounted() {
        CoreShare share = withItsOneCoreBusy(TimeUnit.MILLISECONDS.toNanos(10));

        share.begin(() -> done.add("new"), () -> false);

        assertThat(done).containsExactly("new");
    }

    private CoreShare withItsOneCoreBusy(long patienceNanos) {
        CoreShare share = new CoreShare(1, patienceNanos);
        new Thread(() -> share.carryOn(release::join)).start();
        Await.until("the core to be busy", () -> release.getNumberOfDependents() > 0);
        return share;
    }

    private static Thread awaitParked(Runnable task) {
        Thread thread = new Thread(task);
        thread.start();
        Await.until("it to wait", () -> thread.getState() == Thread.State.TIMED_WAITING);
        return thread;
    }
}
