package io.rds4j.transport.internal.sim;

import io.rds4j.stats.internal.Counters;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What has happened over any number of runs, so that a test can tell that the hard cases were among it. */
final class Coverage {
    /** All nodes share these: they run on one thread, and an engine never reads its counters. */
    private final Counters counters = new Counters();

    private final Map<String, Long> events = new TreeMap<>();

    private final Set<String> places = new HashSet<>();

    Counters counters() {
        return counters;
    }

    void note(String event) {
        events.merge(event, 1L, Long::sum);
    }

    void notePlace(String place) {
        places.add(place);
    }

    /** Where in the code an allocation has failed. */
    Set<String> places() {
        return places;
    }

    /** The simulation's own events, and the engines' counters by label. */
    Map<String, Long> totals() {
        Map<String, Long> totals = new TreeMap<>(events);
        totals.putAll(counters.snapshot());
        return totals;
    }
}
