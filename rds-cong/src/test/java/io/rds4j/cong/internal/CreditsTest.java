package io.rds4j.cong.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class CreditsTest {
    private static final String SEED = "16385";
    private static final int RACE_ROUNDS = 50_000;

    enum Operation {
        TAKE,
        TAKE_AND_GIVE_BACK,
        GRANT,
        POST
    }

    record Step(Operation operation, int amount) {}

    record Totals(long frames, long grants) {}

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Integer> amounts = Arbitraries.oneOf(
                Arbitraries.integers().between(0, 40), Arbitraries.integers().between(0, 70_000));
        return Combinators.combine(Arbitraries.of(Operation.class), amounts)
                .as(Step::new)
                .list()
                .ofMaxSize(60);
    }

    @Provide
    Arbitrary<Integer> depths() {
        return Arbitraries.of(32, 255, 256, 1024, 65_536, 1 << 30);
    }

    @Property(seed = SEED, tries = 300)
    void theHalvesOfTheWordBehaveLikeTwoSeparateNumbers(
            @ForAll("depths") int depth, @ForAll("steps") List<Step> steps) {
        Credits credits = new Credits(depth);
        int send = depth;
        int posted = 0;
        for (Step step : steps) {
            int amount = step.amount();
            switch (step.operation()) {
                case TAKE -> {
                    long taken = credits.take(amount);
                    int frames = Math.min(amount, posted == 0 && send > 0 ? send - 1 : send);
                    int grant = frames == 0 ? 0 : Math.min(posted, 255);
                    assertThat(Credits.frames(taken)).isEqualTo(frames);
                    assertThat(Credits.grant(taken)).isEqualTo(grant);
                    send -= frames;
                    posted -= grant;
                }
                case TAKE_AND_GIVE_BACK -> {
                    long taken = credits.take(amount);
                    credits.giveBack(Credits.frames(taken), Credits.grant(taken));
                }
                case GRANT -> {
                    boolean fits = send + amount <= depth;
                    assertThat(credits.addGranted(amount)).isEqualTo(fits);
                    send += fits ? amount : 0;
                }
                case POST -> {
                    credits.addPosted(amount);
                    posted += amount;
                }
            }
            assertThat(credits.sendCredits()).isEqualTo(send);
            assertThat(credits.postedCredits()).isEqualTo(posted);
            assertThat(credits.canSend()).isEqualTo(send > 1 || (send == 1 && posted > 0));
        }
    }

    @Example
    void theLastCreditLeavesOnlyWithAGrant() {
        Credits credits = new Credits(32);
        assertThat(Credits.frames(credits.take(32))).isEqualTo(31);
        assertThat(credits.take(1)).isEqualTo(Credits.NONE);

        credits.addPosted(16);
        long last = credits.take(5);

        assertThat(Credits.frames(last)).isEqualTo(1);
        assertThat(Credits.grant(last)).isEqualTo(16);
        assertThat(credits.take(1)).isEqualTo(Credits.NONE);
    }

    @Property(seed = SEED, tries = 6)
    void racingThreadsNeitherLoseNorDoubleACredit(
            @ForAll @IntRange(min = 2, max = 4) int takers, @ForAll @IntRange(min = 1, max = 8) int wantedFrames)
            throws Exception {
        int depth = 1 << 16;
        Credits credits = new Credits(depth);
        CyclicBarrier start = new CyclicBarrier(takers + 1);
        List<Callable<Totals>> racers = new ArrayList<>();
        racers.add(() -> {
            start.await();
            return supply(credits);
        });
        for (int i = 0; i < takers; i++) {
            racers.add(() -> {
                start.await();
                return spend(credits, wantedFrames);
            });
        }

        long frames = depth;
        long grants = 0;
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (Future<Totals> racer : threads.invokeAll(racers)) {
                frames += racer.get().frames();
                grants += racer.get().grants();
            }
        } finally {
            threads.shutdown();
        }

        assertThat((long) credits.sendCredits()).isEqualTo(frames).isBetween(0L, (long) depth);
        assertThat((long) credits.postedCredits()).isEqualTo(grants).isNotNegative();
    }

    /** Plays the receiving thread, and returns what it added. */
    private static Totals supply(Credits credits) {
        long frames = 0;
        for (int round = 0; round < RACE_ROUNDS; round++) {
            frames += credits.addGranted(16) ? 16 : 0;
            credits.addPosted(300);
        }
        return new Totals(frames, 300L * RACE_ROUNDS);
    }

    /** Plays a sender, and returns what it took as negative amounts. */
    private static Totals spend(Credits credits, int wantedFrames) {
        long frames = 0;
        long grants = 0;
        int largestGrant = 0;
        for (int round = 0; round < RACE_ROUNDS; round++) {
            long taken = credits.take(wantedFrames);
            largestGrant = Math.max(largestGrant, Credits.grant(taken));
            frames -= Credits.frames(taken);
            grants -= Credits.grant(taken);
        }
        assertThat(largestGrant).isLessThanOrEqualTo(255);
        return new Totals(frames, grants);
    }
}
