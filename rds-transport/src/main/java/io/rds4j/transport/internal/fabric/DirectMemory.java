package io.rds4j.transport.internal.fabric;

import java.lang.management.ManagementFactory;

/** Finds out how much direct memory the JVM allows. */
public final class DirectMemory {
    private static final long LIMIT_BYTES = findLimitBytes();

    private DirectMemory() {}

    public static long limitBytes() {
        return LIMIT_BYTES;
    }

    private static long findLimitBytes() {
        long flagBytes;
        try {
            flagBytes =
                    Long.parseLong(ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                            .getVMOption("MaxDirectMemorySize")
                            .getValue());
        } catch (RuntimeException | LinkageError notHotSpotOrNoManagementModule) {
            flagBytes = 0;
        }
        return flagBytes > 0 ? flagBytes : Runtime.getRuntime().maxMemory();
    }
}
