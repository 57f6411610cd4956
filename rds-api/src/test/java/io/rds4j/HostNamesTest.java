package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sends to names that the JDK's own resolver finds in a hosts file, which a JVM can only be given at its start. */
class HostNamesTest {
    @Test
    void aBacklogFollowsItsNameAndALookUpThatHangsHoldsUpNothing(@TempDir Path directory) {
        Path hosts = directory.resolve("hosts");
        try (ChildJvm jvm = ChildJvm.of(Story.class)
                .jvmFlags("-Djdk.net.hosts.file=" + hosts)
                .start(hosts.toString())) {
            assertThat(jvm.awaitExit()).as(jvm::output).isZero();
            jvm.awaitLine("checked");
        }
    }

    static final class Story {
        private Story() {}

        public static void main(String[] args) throws Exception {
            Security.setProperty("networkaddress.cache.ttl", "0");
            Security.setProperty("networkaddress.cache.negative.ttl", "0");
            Path hosts = Files.writeString(Path.of(args[0]), "127.0.0.2 service\n127.0.0.3 service\n");
            int port = Ports.free();
            InetSocketAddress service = InetSocketAddress.createUnresolved("service", port);
            Nodes nodes = new Nodes();
            RdsNode clientNode = nodes.node();
            RdsSocket client = Nodes.bind(clientNode);

            try (RdsSocket old = Nodes.bind(nodes.node(), new InetSocketAddress("127.0.0.3", port))) {
                Nodes.send(client, service, "to the second address");
                assertThat(Nodes.receive(old).text()).isEqualTo("to the second address");
                client.flush(Await.DEADLINE);
            }

            Files.writeString(hosts, "");
            long failedBefore = clientNode.stats().counter("dials_failed");
            Nodes.send(client, service, "one");
            Nodes.send(client, service, "two");
            Await.until("a dial to fail", () -> clientNode.stats().counter("dials_failed") > failedBefore);
            RdsSocket moved = Nodes.bind(nodes.node(), new InetSocketAddress("127.0.0.4", port));
            Files.writeString(hosts, "127.0.0.4 service\n");
            assertThat(Nodes.receive(moved).text()).isEqualTo("one");
            assertThat(Nodes.receive(moved).text()).isEqualTo("two");

            // A pipe opens for writing once the resolver has it open, and keeps that waiting until it is closed.
            Files.delete(hosts);
            assertThat(new ProcessBuilder("mkfifo", hosts.toString()).start().waitFor())
                    .isZero();
            Nodes.send(client, InetSocketAddress.createUnresolved("slow", port), "late");
            try (Writer answer = Files.newBufferedWriter(hosts)) {
                Nodes.send(client, Nodes.addressOf(moved), "meanwhile");
                assertThat(Nodes.receive(moved).text()).isEqualTo("meanwhile");
                answer.write("127.0.0.4 slow\n");
            }
            assertThat(Nodes.receive(moved).text()).isEqualTo("late");
            System.out.println("checked");
        }
    }
}
