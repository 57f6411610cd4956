package io.rds4j.transport.internal.fabric;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.util.List;

/** Finds out how much direct memory the JVM allows. */
public final class DirectMemory {
    private static final String FLAG = "MaxDirectMemorySize";
    private static final long LIMIT_BYTES = findLimitBytes();

    private DirectMemory() {}

    public static long limitBytes() {
        return LIMIT_BYTES;
    }

    private static long findLimitBytes() {
        long flagBytes = mayHaveTheFlag() ? askJvmForFlagBytes() : 0;
        return flagBytes > 0 ? flagBytes : Runtime.getRuntime().maxMemory();
    }

    private static long askJvmForFlagBytes() {
        try {
            return Long.parseLong(ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                    .getVMOption(FLAG)
                    .getValue());
        } catch (RuntimeException | LinkageError notHotSpotOrNoManagementModule) {
            return 0;
        }
    }

    /**
     * Asking the JVM loads some 150 classes, which a new JVM's first datagram would wait for. So it is not asked if the
     * {@code java} command started it, and none of that command's sources of flags can have set this one.
     */
    private static boolean mayHaveTheFlag() {
        StringBuilder options = new StringBuilder();
        try (InputStream commandLine = new FileInputStream("/proc/self/cmdline")) {
            options.append(new String(commandLine.readAllBytes(), ISO_8859_1));
        } catch (IOException notLinux) {
            return true;
        }
        String program = options.substring(0, Math.max(0, options.indexOf("\0")));
        for (String variable : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
            options.append(System.getenv().getOrDefault(variable, ""));
        }
        for (String sign : List.of(FLAG, "@", "-XX:Flags", "-XX:VMOptionsFile")) {
            if (options.indexOf(sign) >= 0) {
                return true;
            }
        }
        return !(program.equals("java") || program.endsWith("/java")) || hasOptionsFromJlink();
    }

    private static boolean hasOptionsFromJlink() {
        try {
            URI.create("jrt:/java.base/jdk/internal/vm/options")
                    .toURL()
                    .openStream()
                    .close();
            return true;
        } catch (IOException none) {
            return false;
        }
    }
}
