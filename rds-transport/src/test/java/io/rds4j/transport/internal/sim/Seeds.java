package io.rds4j.transport.internal.sim;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Runs a range of seeds, on {@code -Dsim.threads} threads, and adds up what has happened in them. */
public final class Seeds implements Function<String, Map<String, Long>> {
    /** The total that counts the places in the code at which an allocation has failed. */
    static final String PLACES = "places without heap";

    private static final int MAX_FAILURES = 20;

    private final boolean shortOfHeap;

    /** With {@code shortOfHeap}, this class must come from {@link AllocationHooks}. */
    public Seeds(boolean shortOfHeap) {
        this.shortOfHeap = shortOfHeap;
    }

    /** Takes {@code FIRST-LAST} or one seed. */
    @Override
    public Map<String, Long> apply(String range) {
        String[] ends = range.split("-", 2);
        AtomicLong next = new AtomicLong(Long.parseLong(ends[0]));
        long last = Long.parseLong(ends[ends.length - 1]);
        List<AssertionError> failures = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Coverage>> shares = new ArrayList<>();
        for (int i = Integer.getInteger("sim.threads", 1); i > 0; i--) {
            shares.add(CompletableFuture.supplyAsync(
                    () -> runShare(next, last, failures), job -> new Thread(job).start()));
        }
        Map<String, Long> totals = new TreeMap<>();
        Set<String> places = new HashSet<>();
        for (CompletableFuture<Coverage> share : shares) {
            share.join().totals().forEach((event, count) -> totals.merge(event, count, Long::sum));
            places.addAll(share.join().places());
        }
        if (!failures.isEmpty()) {
            failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
            throw failures.get(0);
        }
        totals.put(PLACES, (long) places.size());
        return totals;
    }

    private Coverage runShare(AtomicLong next, long last, List<AssertionError> failures) {
        Coverage coverage = new Coverage();
        for (long seed; failures.size() < MAX_FAILURES && (seed = next.getAndIncrement()) <= last; ) {
            try {
                Simulation.run(seed, coverage, shortOfHeap);
            } catch (AssertionError failure) {
                failures.add(failure);
            }
        }
        return coverage;
    }
}
