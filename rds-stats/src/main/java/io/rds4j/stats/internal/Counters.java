package io.rds4j.stats.internal;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.AtomicCounter;
import org.agrona.concurrent.status.CountersManager;
import org.agrona.concurrent.status.CountersReader;

/** One node's counters, in Agrona's layout so that another process can read them from a mapped file. */
public final class Counters {
    private static final Counter[] ALL = Counter.values();

    private final AtomicCounter[] counters = new AtomicCounter[ALL.length];

    /** Counters that only this process can see. */
    public Counters() {
        this(new CountersManager(
                allocate(ALL.length * CountersReader.METADATA_LENGTH),
                allocate(ALL.length * CountersReader.COUNTER_LENGTH)));
    }

    /** Counters allocated from {@code manager}. */
    public Counters(CountersManager manager) {
        for (Counter counter : ALL) {
            counters[index(counter)] = manager.newCounter(counter.label());
        }
    }

    /** Adds one. Not atomic: for counters that are only written by whoever runs the engine. */
    public void increment(Counter counter) {
        counters[index(counter)].incrementOrdered();
    }

    /** Adds {@code amount}, under the same condition as {@link #increment}. */
    public void add(Counter counter, long amount) {
        counters[index(counter)].getAndAddOrdered(amount);
    }

    /** Adds {@code amount} to a counter that application threads write. */
    public void addAtomically(Counter counter, long amount) {
        counters[index(counter)].getAndAdd(amount);
    }

    /** The current value, from any thread. */
    public long get(Counter counter) {
        return counters[index(counter)].get();
    }

    /** Every value by label, in declaration order. */
    public Map<String, Long> snapshot() {
        Map<String, Long> values = new LinkedHashMap<>();
        for (Counter counter : ALL) {
            values.put(counter.label(), get(counter));
        }
        return Collections.unmodifiableMap(values);
    }

    @SuppressWarnings("EnumOrdinal") // Folds to a constant on the hot path, and never leaves this class.
    private static int index(Counter counter) {
        return counter.ordinal();
    }

    private static AtomicBuffer allocate(int bytes) {
        return new UnsafeBuffer(ByteBuffer.allocateDirect(bytes));
    }
}
