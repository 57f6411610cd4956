package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.transport.internal.core.Races;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class SleepFlagRaceTest {
    /** A sleeper that has had no ring since it last looked must have seen everything. */
    @Test
    void nobodySleepsThroughWhatWasPublished() {
        Races.explore(() -> {
            SleepFlag flag = new SleepFlag(new UnsafeBuffer(new byte[Long.BYTES]), 0);
            AtomicInteger published = new AtomicInteger();
            AtomicBoolean rung = new AtomicBoolean();
            AtomicInteger seen = new AtomicInteger();
            Runnable publish = () -> {
                published.incrementAndGet();
                if (flag.claimSleeper()) {
                    rung.set(true);
                }
            };
            Runnable goToSleep = () -> {
                rung.set(false);
                flag.announce();
                seen.set(published.get());
            };

            // Twice each, so that a late claim can erase the sleeper's next announcement.
            Races.race(twice(goToSleep), twice(publish));

            Races.check(rung.get() || seen.get() == 2, "the sleeper missed a record");
            Races.check(rung.get() || flag.isAnnounced(), "the sleeper would miss the next record");
        });
    }

    private static Runnable twice(Runnable step) {
        return () -> {
            step.run();
            step.run();
        };
    }
}
