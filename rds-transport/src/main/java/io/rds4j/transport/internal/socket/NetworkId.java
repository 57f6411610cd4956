package io.rds4j.transport.internal.socket;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Names the loopback interface that this process sees, which tells a peer beside us from one behind a local relay. */
final class NetworkId {
    private NetworkId() {}

    /** The same for all processes in one network namespace of one running kernel. It is 0 on other systems than Linux. */
    static long read() {
        try (InputStream boot = new FileInputStream("/proc/sys/kernel/random/boot_id")) {
            long namespace = Files.readSymbolicLink(Path.of("/proc/self/ns/net"))
                    .toString()
                    .hashCode();
            return (namespace << Integer.SIZE) ^ Arrays.hashCode(boot.readAllBytes());
        } catch (IOException | UnsupportedOperationException notLinux) {
            return 0;
        }
    }
}
