package io.rds4j.benchmarks.workload;

import com.sun.management.ThreadMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** What this JVM has used so far. */
public final class Meters {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private Meters() {}

    /** Tells the CPU time of the Java threads from now on. Thread by thread, or one that ends would subtract its own. */
    static LongSupplier startThreadCpuNanos() {
        Map<Long, Long> before = new HashMap<>();
        for (long id : THREADS.getAllThreadIds()) {
            before.put(id, THREADS.getThreadCpuTime(id));
        }
        return () -> Arrays.stream(THREADS.getAllThreadIds())
                .map(id -> Math.max(0, THREADS.getThreadCpuTime(id) - before.getOrDefault(id, 0L)))
                .sum();
    }

    /** All live Java threads. */
    static long allocatedBytes() {
        return sum(THREADS.getThreadAllocatedBytes(THREADS.getAllThreadIds()));
    }

    /** The live heap after a collection, and all direct and mapped buffers. */
    public static long heldBytes() {
        System.gc();
        long bytes = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            bytes += pool.getMemoryUsed();
        }
        return bytes;
    }

    private static long sum(long[] perThread) {
        long total = 0;
        for (long value : perThread) {
            total += Math.max(value, 0); // A thread that has just ended reads as -1.
        }
        return total;
    }
}
