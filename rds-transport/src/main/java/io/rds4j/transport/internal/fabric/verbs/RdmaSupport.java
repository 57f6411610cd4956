package io.rds4j.transport.internal.fabric.verbs;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Finds out what this process lacks for RDMA, without loading DiSNI or any native code. */
public final class RdmaSupport {
    static final String NO_DEVICE = "this host has no RDMA device (see `rdma link`)";
    static final String RAISE_LOCKED_MEMORY = "raise the locked-memory limit (`ulimit -l`, or LimitMEMLOCK in systemd)";

    private static final int CAP_IPC_LOCK = 14;

    private RdmaSupport() {}

    /** Whether the host has any RDMA device. It costs one directory listing, where libibverbs would look. */
    public static boolean hasDevice() {
        String[] devices = new File(System.getenv().getOrDefault("SYSFS_PATH", "/sys"), "class/infiniband").list();
        return devices != null && devices.length > 0;
    }

    /** Throws an exception that names everything that is missing, if a node may have to pin {@code lockedBytes}. */
    public static void check(long lockedBytes) throws IOException {
        List<String> missing = new ArrayList<>();
        if (!hasClass("com/ibm/disni/verbs/RdmaCm")) {
            missing.add("the jar com.ibm.disni:disni:2.1 is not on the class path, or among the --add-modules");
        }
        if (!hasClass("org/slf4j/LoggerFactory")) {
            missing.add("the jar org.slf4j:slf4j-api, which DiSNI needs, is not there");
        }
        if (!NativeLibrary.isPresent()) {
            missing.add("libdisni.so is not on java.library.path, nor is there a jar io.rds4j:rds-rdma-native for "
                    + System.getProperty("os.arch"));
        }
        Module disni = disniModule();
        RdmaSupport.class.getModule().addReads(disni);
        if (!Object.class.getModule().isExported("sun.nio.ch", disni)) {
            missing.add("the JVM flag --add-exports=java.base/sun.nio.ch="
                    + (disni.isNamed() ? disni.getName() : "ALL-UNNAMED") + " is not set");
        }
        if (!hasDevice()) {
            missing.add(NO_DEVICE);
        }
        long limitBytes = lockedMemoryLimitBytes();
        if (limitBytes < lockedBytes) {
            missing.add("only " + limitBytes / 1024 + " KiB may be locked, and the node's buffers need "
                    + lockedBytes / 1024 + " KiB: " + RAISE_LOCKED_MEMORY);
        }
        if (!missing.isEmpty()) {
            throw new IOException(String.join("; ", missing));
        }
    }

    private static ClassLoader loader() {
        return RdmaSupport.class.getClassLoader();
    }

    private static boolean hasClass(String name) {
        return loader().getResource(name + ".class") != null;
    }

    private static Module disniModule() {
        ModuleLayer layer =
                Objects.requireNonNullElse(RdmaSupport.class.getModule().getLayer(), ModuleLayer.boot());
        return layer.findModule("disni").orElse(loader().getUnnamedModule());
    }

    /** Where the limit cannot be read it counts as none, and a registration that fails will name it. */
    static long lockedMemoryLimitBytes() {
        try {
            long capabilities = Long.parseUnsignedLong(firstValue("/proc/self/status", "CapEff:"), 16);
            String limit = firstValue("/proc/self/limits", "Max locked memory");
            boolean exempt = (capabilities & (1L << CAP_IPC_LOCK)) != 0 || limit.equals("unlimited");
            return exempt ? Long.MAX_VALUE : Long.parseLong(limit);
        } catch (IOException | NumberFormatException unreadable) {
            return Long.MAX_VALUE;
        }
    }

    private static String firstValue(String file, String label) throws IOException {
        for (String line : Files.readAllLines(Path.of(file))) {
            if (line.startsWith(label)) {
                return line.substring(label.length()).trim().split("\\s+", 2)[0];
            }
        }
        throw new IOException(file + " lacks " + label);
    }
}
