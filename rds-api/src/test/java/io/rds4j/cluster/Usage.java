package io.rds4j.cluster;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Arrays;
import java.util.List;

/** What this process is using. */
final class Usage {
    private static final com.sun.management.ThreadMXBean THREADS =
            ManagementFactory.getPlatformMXBean(com.sun.management.ThreadMXBean.class);
    private static final com.sun.management.UnixOperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(com.sun.management.UnixOperatingSystemMXBean.class);
    private static final List<BufferPoolMXBean> POOLS = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class);

    private Usage() {}

    static long directBytes() {
        return poolBytes("direct");
    }

    static long mappedBytes() {
        return poolBytes("mapped");
    }

    static long liveHeapBytes() {
        System.gc();
        // As the collection left it: the present usage includes what threads have set aside for themselves since.
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    static long descriptors() {
        return SYSTEM.getOpenFileDescriptorCount();
    }

    static List<Thread> threadsNamed(String prefix) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith(prefix))
                .toList();
    }

    /** The processor time of the threads so named, which other processes cannot stretch as they can wall time. */
    static long cpuNanosOf(String prefix) {
        return Arrays.stream(THREADS.getThreadCpuTime(idsOf(prefix)))
                .filter(nanos -> nanos > 0)
                .sum();
    }

    /** All that the nodes' own threads have ever allocated on the heap. */
    static long nodeAllocatedBytes() {
        return Arrays.stream(THREADS.getThreadAllocatedBytes(idsOf("rds4j-node-")))
                .sum();
    }

    private static long[] idsOf(String prefix) {
        return threadsNamed(prefix).stream().mapToLong(Thread::getId).toArray();
    }

    private static long poolBytes(String name) {
        return POOLS.stream()
                .filter(pool -> pool.getName().equals(name))
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
