package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A process that is not set up for RDMA, whether or not its host has a device. */
class RdmaMissingTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void rdmaFailsAtBindAndNamesWhatIsMissing() {
        assertThatExceptionOfType(SocketException.class)
                .isThrownBy(() -> Nodes.bind(nodes.node(Transport.RDMA)))
                .withMessageContainingAll("RDMA", "libdisni.so", "--add-exports");
    }

    @Test
    void autoSaysWhyNotAndLoadsNothingOfDisni() {
        try (ChildJvm child = ChildJvm.of(Auto.class).jvmFlags("-verbose:class").start()) {
            assertThat(child.awaitLine("link: ")).startsWith("link: TCP").contains("not RDMA: ");
            assertThat(child.awaitExit()).isZero();
            assertThat(child.output())
                    .contains("verbs.VerbsFabric")
                    .doesNotContain("com.ibm.disni", "org.slf4j", "verbs.EventThread", "native-access");
        }
    }

    static final class Auto {
        private Auto() {}

        public static void main(String[] args) throws IOException {
            Path noSharedMemory = Lab.root().resolve("no such directory");
            try (RdsNode node = RdsNode.builder()
                            .sharedMemoryDirectory(noSharedMemory)
                            .build();
                    RdsSocket socket = Nodes.bind(node)) {
                Nodes.send(socket, Nodes.addressOf(socket), "hello");
                Nodes.receive(socket);
                ConnectionStats link = node.stats().connections().get(0);
                System.out.println("link: " + link.transport() + ", " + link.transportReason());
            }
        }
    }
}
