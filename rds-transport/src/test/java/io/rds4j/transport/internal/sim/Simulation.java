package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import java.util.ArrayList;
import java.util.List;

/**
 * One run: for a while actors do things as a seed decides, then faults stop, and everything must finish and add up.
 * To simulate something new, write an {@link Actor} and add it to {@link #cast}.
 */
final class Simulation {
    /** Long enough for idle flows and connections to be retired, and lost peers to be forgotten. */
    static final long LULL_NANOS = 70 * SECONDS;

    private final World world;
    private final Dice dice;
    private final Weather weather;
    private final Cluster cluster;
    private final boolean shortOfHeap;

    private Simulation(long seed, Coverage coverage, boolean shortOfHeap) {
        dice = new Dice(seed);
        Weather calm = shortOfHeap ? Weather.SHORT_OF_HEAP : dice.pick(List.of(Weather.SLOW_READERS, Weather.ORDERLY));
        weather = dice.oneIn(2) ? Weather.STORMY : calm;
        world = new World(dice, coverage, weather, false);
        this.shortOfHeap = shortOfHeap;
        world.note("weather " + weather, seed);
        cluster = new Cluster(world, weather);
    }

    /** Runs one seed, and returns a fingerprint of what happened. */
    static long run(long seed, Coverage coverage, boolean shortOfHeap) {
        try {
            return new Simulation(seed, coverage, shortOfHeap).run();
        } catch (AssertionError | RuntimeException failure) {
            throw new AssertionError(
                    "Seed " + seed + " failed (replay it with -Dsim.seeds=" + seed + " -Dsim.trace=true): " + failure,
                    failure);
        }
    }

    private List<Actor> cast() {
        List<Actor> actors = new ArrayList<>(List.of(cluster, new Traffic(world, weather, cluster)));
        if (weather == Weather.STORMY) {
            actors.add(new Faults(world, cluster));
        }
        actors.add(new RemoteAccess(world, weather));
        actors.add(new Watching(world, cluster));
        if (weather.losesNothing()) {
            actors.add(new Bystanders(world));
        }
        return actors;
    }

    private long run() {
        Counters counters = world.coverage().counters();
        long protocolErrors = counters.get(Counter.PROTOCOL_ERRORS);
        List<Actor> actors = cast();
        for (int steps = dice.between(8, 40); steps > 0; steps--) {
            // Again and again, or the first handshakes would use them all up.
            if (shortOfHeap && dice.oneIn(6)) {
                world.heap().beginShortages();
            }
            actors.forEach(Actor::act);
            world.clock().runFor(pickPauseNanos());
        }
        world.heap().endShortages();
        actors.forEach(Actor::calmDown);
        world.settle();
        actors.forEach(Actor::verify);
        world.finish();
        World.check(counters.get(Counter.PROTOCOL_ERRORS) == protocolErrors, "an honest peer broke the protocol");
        return world.clock().fingerprint();
    }

    private long pickPauseNanos() {
        if (dice.oneIn(400)) {
            world.note("lull", "");
            return dice.spread(LULL_NANOS / 3, LULL_NANOS);
        }
        return dice.oneIn(12) ? dice.spread(20 * MILLIS, 4 * SECONDS) : dice.spread(MICROS, 20 * MILLIS);
    }
}
