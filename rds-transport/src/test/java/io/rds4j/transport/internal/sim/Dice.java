package io.rds4j.transport.internal.sim;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Every choice of a run, from one seed. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    /** A generator of its own for an engine, so that the engine's draws do not shift ours. */
    RandomGenerator split() {
        return random.split();
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    /** Both ends included. */
    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    /** Makes each order of magnitude as likely as the next. */
    long spread(long least, long most) {
        return Math.round(least * Math.exp(random.nextDouble() * Math.log((double) most / least)));
    }

    int oneOf(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Does nothing if there is no choice. */
    <T> void withOneOf(List<T> choices, Consumer<T> action) {
        if (!choices.isEmpty()) {
            action.accept(pick(choices));
        }
    }
}
