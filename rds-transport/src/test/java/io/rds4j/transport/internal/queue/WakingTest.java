package io.rds4j.transport.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WakingTest {
    private final List<String> ran = new ArrayList<>();

    @Test
    void waitersAreWokenInOrderUnlessTheyGoFirstOrLeave() {
        Waiters waiters = new Waiters();
        Runnable leaver = () -> ran.add("leaver");
        waiters.add(() -> ran.add("early"));
        waiters.add(leaver);
        waiters.add(() -> ran.add("late"));
        waiters.add(() -> ran.add("first"), true);
        waiters.remove(leaver);

        waiters.wakeOne();
        assertThat(ran).containsExactly("first");
        waiters.wakeAll();

        assertThat(ran).containsExactly("first", "early", "late");
        assertThat(waiters.isEmpty()).isTrue();
    }

    @Test
    void aWaiterThatEnlistsAgainIsWokenOnlyOnce() {
        Waiters waiters = new Waiters();
        waiters.add(() -> waiters.add(() -> ran.add("again")));

        waiters.wakeAll();

        assertThat(ran).isEmpty();
        assertThat(waiters.isEmpty()).isFalse();
    }

    @Test
    void aSignalThatRanOutOfHeapRunsAgainAndCostsNoOtherItsTurn() {
        Signals signals = new Signals();
        signals.newSignal(() -> {
                    ran.add("short");
                    if (ran.size() == 1) {
                        throw new OutOfMemoryError();
                    }
                })
                .raise();
        signals.newSignal(() -> ran.add("next")).raise();

        assertThatThrownBy(signals::run).isInstanceOf(OutOfMemoryError.class);
        signals.run();

        assertThat(ran).containsExactly("short", "next", "short");
        assertThat(signals.isEmpty()).isTrue();
    }
}
