package io.rds4j.transport.internal.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimersTest {
    private final Timers timers = new Timers();
    private final List<String> ran = new ArrayList<>();

    @Test
    void runsWhatIsDueOnceInOrderOfDeadline() {
        timer("third").armBy(31);
        timer("second").armBy(30);
        timer("first").armBy(10);

        runAt(30);
        runAt(30);

        assertThat(ran).containsExactly("first", "second");
        assertThat(timers.nextDeadlineNanos()).isEqualTo(31);
    }

    @Test
    void aTimerIsBroughtForwardAndNeverPostponed() {
        Timers.Timer timer = timer("once");
        timer.armBy(50);
        timer.armBy(20);
        timer.armBy(90);
        assertThat(timers.nextDeadlineNanos()).isEqualTo(20);

        runAt(100);

        assertThat(ran).containsExactly("once");
    }

    @Test
    void aCancelledTimerIsSilentUntilArmedAgain() {
        Timers.Timer timer = timer("again");
        timer.armBy(10);
        timer.cancel();
        assertThat(timers.nextDeadlineNanos()).isEqualTo(Timers.NEVER);
        runAt(10);
        assertThat(ran).isEmpty();

        timer.armWithin(5);

        assertThat(timers.nextDeadlineNanos()).isEqualTo(15);
    }

    @Test
    void anActionMayArmItsOwnTimer() {
        Timers.Timer[] ticker = new Timers.Timer[1];
        ticker[0] = timers.newTimer(() -> ticker[0].armWithin(10));
        ticker[0].armBy(10);

        runAt(12);

        assertThat(timers.nextDeadlineNanos()).isEqualTo(22);
    }

    @Test
    void timeNeverGoesBack() {
        timers.advanceTo(10);
        timers.advanceTo(9);

        assertThat(timers.nowNanos()).isEqualTo(10);
    }

    private Timers.Timer timer(String name) {
        return timers.newTimer(() -> ran.add(name));
    }

    private void runAt(long nanos) {
        timers.advanceTo(nanos);
        timers.runDue();
    }
}
