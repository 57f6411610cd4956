package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.SoftRoce;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;

/** Remembers what the device and the process hold, to show later that it is all back. */
final class Leaks {
    private final String resources;
    private final long descriptors;

    Leaks() throws IOException {
        // On first use librdmacm opens the device, and keeps it open.
        VerbsFabric fabric = new VerbsFabric(0, Await.DEADLINE.toNanos(), BareLink.OPTIONS);
        fabric.check(SoftRoce.address());
        fabric.close();
        Await.until(
                "no event thread is left",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().equals("rds4j-rdma-events")));
        resources = SoftRoce.resources();
        descriptors = descriptors();
    }

    void assertNone() throws IOException {
        assertThat(SoftRoce.resources()).isEqualTo(resources);
        Await.until("the event thread and every channel are closed", () -> descriptors() <= descriptors);
    }

    /** Channels and pollers only: the JVM and librdmacm open other files once and keep them. */
    private static long descriptors() {
        return Arrays.stream(new File("/proc/self/fd").listFiles())
                .map(Leaks::targetOf)
                .filter(target -> target.matches(".*(rdma_cm|eventpoll|eventfd|timerfd|infinibandevent).*"))
                .count();
    }

    private static String targetOf(File link) {
        try {
            return Files.readSymbolicLink(link.toPath()).toString();
        } catch (IOException closedMeanwhile) {
            return "";
        }
    }
}
