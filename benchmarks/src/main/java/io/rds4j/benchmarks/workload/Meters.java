package io.rds4j.benchmarks.workload;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;

/** What this JVM has used so far. */
public final class Meters {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final OperatingSystemMXBean SYSTEM =
            (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

    private Meters() {}

    /** Includes the collector and the compilers, but moves in steps of 10 ms. */
    static long processCpuNanos() {
        return SYSTEM.getProcessCpuTime();
    }

    /** All live Java threads, exactly. */
    static long threadCpuNanos() {
        return sum(THREADS.getThreadCpuTime(THREADS.getAllThreadIds()));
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
