package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URL;
import java.net.URLClassLoader;
import org.junit.jupiter.api.Test;

/** Needs no device, and holds on a host that has one. */
class RdmaSupportTest {
    @Test
    void namesTheLibraryAndTheFlagWithoutLoadingDisni() {
        try (ChildJvm child = ChildJvm.of(Probe.class)
                .jvmFlags("-verbose:class", "-Djava.library.path=" + Lab.root())
                .start()) {
            assertThat(child.awaitLine("missing: "))
                    .contains("libdisni.so", "rds-rdma-native", "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED")
                    .doesNotContain("the jar");
            assertThat(child.awaitExit()).isZero();
            assertThat(child.output())
                    .contains(VerbsFabric.class.getName())
                    .doesNotContain("com.ibm.disni", "org.slf4j", Natives.class.getName(), "WARNING");
        }
    }

    @Test
    void namesTheJars() throws Exception {
        URL[] ourClassesOnly = {
            VerbsFabric.class.getProtectionDomain().getCodeSource().getLocation()
        };
        try (var loader = new URLClassLoader(ourClassesOnly, ClassLoader.getPlatformClassLoader())) {
            Class<?> fabricClass = loader.loadClass(VerbsFabric.class.getName());
            Class<?> optionsClass = loader.loadClass(PathOptions.class.getName());
            Object fabric = fabricClass
                    .getConstructor(long.class, long.class, optionsClass)
                    .newInstance(
                            0,
                            0,
                            optionsClass.getConstructor(long.class, int.class).newInstance(0, 0));

            assertThatThrownBy(() -> fabricClass
                            .getMethod("check", InetAddress.class)
                            .invoke(fabric, InetAddress.getLoopbackAddress()))
                    .cause()
                    .isInstanceOf(IOException.class)
                    .hasMessageContainingAll("com.ibm.disni:disni:2.1", "slf4j-api");
        }
    }

    static final class Probe {
        public static void main(String[] args) {
            VerbsFabric fabric = new VerbsFabric(0, Await.DEADLINE.toNanos(), new PathOptions(0, 0));
            try {
                fabric.check(InetAddress.getLoopbackAddress());
            } catch (IOException missing) {
                System.out.println("missing: " + missing.getMessage());
            }
            fabric.close();
        }

        private Probe() {}
    }
}
