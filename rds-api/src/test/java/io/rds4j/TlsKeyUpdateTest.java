package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.security.Security;
import org.junit.jupiter.api.Test;

/** The JDK changes a session's keys after 128 GiB, which a busy link reaches within minutes. */
class TlsKeyUpdateTest {
    @Test
    void aLinkOutlivesItsKeys() {
        try (ChildJvm jvm = ChildJvm.of(Traffic.class)
                .jvmFlags("-Djavax.net.debug=ssl:handshake")
                .start()) {
            assertThat(jvm.awaitExit()).as(jvm::output).isZero();
            jvm.awaitLine("checked");
            assertThat(jvm.output().lines().filter(line -> line.contains("Consuming KeyUpdate")))
                    .hasSizeGreaterThan(4);
        }
    }

    /** The limit is read once per JVM. */
    static final class Traffic {
        private static final int DATAGRAMS = 30;

        private Traffic() {}

        public static void main(String[] args) throws IOException {
            Security.setProperty("jdk.tls.keyLimits", "AES/GCM/NoPadding KeyUpdate 2^18");
            Nodes nodes = new Nodes();
            RdsNode node = nodes.node(builder -> builder.tls(() -> TlsTestSupport.ALICE));
            RdsSocket left = Nodes.bind(node);
            RdsSocket right = Nodes.bind(nodes.node(builder -> builder.tls(() -> TlsTestSupport.BOB)));
            NumberedStream stream = NumberedStream.fixed(1, 50_000);

            SocketAddress to = Nodes.addressOf(right);
            for (int i = 0; i < DATAGRAMS; i++) {
                left.send(ByteBuffer.wrap(stream.payload(i)), to);
            }
            NumberedStream.Checker echoes = stream.checker(DATAGRAMS);
            for (int i = 0; i < DATAGRAMS; i++) {
                right.receive(datagram -> right.send(datagram.payload(), datagram.source()));
            }
            while (!echoes.isComplete()) {
                left.receive(datagram -> echoes.check(datagram.payload()));
            }

            assertThat(node.stats().counter("links_opened")).isOne();
            System.out.println("checked");
        }
    }
}
