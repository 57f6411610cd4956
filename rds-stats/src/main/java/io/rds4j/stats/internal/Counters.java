package io.rds4j.stats.internal;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.status.CountersManager;
import org.agrona.concurrent.status.CountersReader;

/** One node's counters, in Agrona's layout so that another process can read them from a mapped file. */
public final class Counters {
    private static final Counter[] ALL = Counter.values();

    private final AtomicBuffer values;

    /** Counters that only this process can see. */
    public Counters() {
        values = new SafeBuffer(ByteBuffer.allocateDirect(ALL.length * CountersReader.COUNTER_LENGTH));
    }

    /** Counters allocated from {@code manager}, which has no others. Its own counter objects would need Unsafe. */
    public Counters(CountersManager manager) {
        values = manager.valuesBuffer();
        for (Counter counter : ALL) {
            if (CountersReader.counterOffset(manager.allocate(counter.label())) != offsetOf(counter)) {
                throw new IllegalArgumentException("the manager has other counters");
            }
        }
    }

    /** Adds one. Not atomic: for counters that are only written by whoever runs the engine. */
    public void increment(Counter counter) {
        values.addLongOrdered(offsetOf(counter), 1);
    }

    /** Adds {@code amount}, under the same condition as {@link #increment}. */
    public void add(Counter counter, long amount) {
        values.addLongOrdered(offsetOf(counter), amount);
    }

    /** Adds {@code amount} to a counter that application threads write. */
    public void addAtomically(Counter counter, long amount) {
        values.getAndAddLong(offsetOf(counter), amount);
    }

    /** The current value, from any thread. */
    public long get(Counter counter) {
        return values.getLongVolatile(offsetOf(counter));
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
    private static int offsetOf(Counter counter) {
        return counter.ordinal() * CountersReader.COUNTER_LENGTH;
    }
}
