package io.rds4j.benchmarks.workload;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * The CPU time of this whole process since the meter was made. It asks Linux about each thread, because the process's
 * own clock moves in steps of 10 ms, and the JVM counts a compilation only when it ends.
 */
public final class CpuMeter {
    private static final long STEP_NANOS = 10_000_000;
    private static final OperatingSystemMXBean SYSTEM =
            (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

    private final Map<File, Long> threadsBefore = threadNanos();
    private final long processBeforeNanos = SYSTEM.getProcessCpuTime();

    /** All of it, and the part that went to the JIT compilers. */
    public record Reading(long totalNanos, long compilingNanos) {}

    public Reading read() {
        long processNanos = SYSTEM.getProcessCpuTime() - processBeforeNanos;
        long threadsNanos = 0;
        long compilingNanos = 0;
        for (var thread : threadNanos().entrySet()) {
            long usedNanos = Math.max(0, thread.getValue() - threadsBefore.getOrDefault(thread.getKey(), 0L));
            threadsNanos += usedNanos;
            if (usedNanos > 0 && readOrZero(thread.getKey(), "comm").contains("Compiler")) {
                compilingNanos += usedNanos;
            }
        }
        // Threads that have ended show only in the process's clock.
        return new Reading(Math.max(threadsNanos, processNanos - STEP_NANOS), compilingNanos);
    }

    private static Map<File, Long> threadNanos() {
        var nanos = new HashMap<File, Long>();
        for (File thread : Objects.requireNonNull(new File("/proc/self/task").listFiles(), "this needs Linux")) {
            String line = readOrZero(thread, "schedstat");
            nanos.put(thread, Long.parseLong(line.substring(0, line.indexOf(' '))));
        }
        return nanos;
    }

    private static String readOrZero(File thread, String name) {
        try (var in = new FileInputStream(new File(thread, name))) {
            return new String(in.readNBytes(64), StandardCharsets.US_ASCII);
        } catch (IOException threadHasEnded) {
            return "0 ";
        }
    }
}
