package io.rds4j.stats.internal;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.status.CountersReader;

/**
 * One node's counters, in Agrona's layout so that another process can read them from a mapped file. The engine counts in
 * a plain array, which is {@linkplain #publish published} there: checked stores into a buffer, a dozen for each frame,
 * would slow it down, and its compilation even more.
 */
@SuppressWarnings("EnumOrdinal") // It never leaves this class.
public final class Counters {
    private static final Counter[] ALL = Counter.values();

    /** What a counter leaves behind when it moves. It stays negative whatever a latecomer adds. */
    private static final long MOVED = Long.MIN_VALUE;

    private final long[] counted = new long[ALL.length];
    private final long[] published = new long[ALL.length];

    private volatile AtomicBuffer values =
            new SafeBuffer(ByteBuffer.allocateDirect(ALL.length * CountersReader.COUNTER_LENGTH));

    /**
     * Carries on in {@code target}, which holds Agrona's counter values in the order of {@link Counter}. Other threads
     * may go on adding and reading, and miss nothing.
     */
    public synchronized void moveTo(AtomicBuffer target) {
        for (Counter counter : ALL) {
            target.putLong(offsetOf(counter), values.getAndSetLong(offsetOf(counter), MOVED));
        }
        values = target;
        publish();
    }

    /** Shows other processes what the engine has counted. Any thread may call it. */
    public synchronized void publish() {
        for (int i = 0; i < counted.length; i++) {
            long value = counted[i];
            if (value != published[i]) {
                published[i] = value;
                values.putLongOrdered(offsetOf(ALL[i]), value);
            }
        }
    }

    /** Adds one. Not atomic: for counters that are only written by whoever runs the engine. */
    public void increment(Counter counter) {
        counted[counter.ordinal()]++;
    }

    /** Adds {@code amount}, under the same condition as {@link #increment}. */
    public void add(Counter counter, long amount) {
        counted[counter.ordinal()] += amount;
    }

    /** Adds {@code amount} to a counter that application threads write, and the engine does not. */
    public void addAtomically(Counter counter, long amount) {
        if (values.getAndAddLong(offsetOf(counter), amount) < 0) {
            synchronized (this) {
                values.getAndAddLong(offsetOf(counter), amount);
            }
        }
    }

    /** The current value, from any thread. */
    public long get(Counter counter) {
        long value = values.getLongVolatile(offsetOf(counter));
        if (value < 0) {
            synchronized (this) {
                value = values.getLongVolatile(offsetOf(counter));
            }
        }
        return Math.max(value, counted[counter.ordinal()]);
    }

    /** Every value by label, in declaration order. */
    public Map<String, Long> snapshot() {
        Map<String, Long> values = new LinkedHashMap<>();
        for (Counter counter : ALL) {
            values.put(counter.label(), get(counter));
        }
        return Collections.unmodifiableMap(values);
    }

    private static int offsetOf(Counter counter) {
        return counter.ordinal() * CountersReader.COUNTER_LENGTH;
    }
}
