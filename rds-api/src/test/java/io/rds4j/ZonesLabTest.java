package io.rds4j;

import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The same link-local IPv6 address on two interfaces is two hosts. It needs root and iproute2. */
@Tag("lab")
class ZonesLabTest {
    private static final String NETWORK = """
        ip link set lo up
        ip link add east type veth peer name west
        for side in east west; do
          ip link set $side up
          ip address add fe80::1/64 dev $side nodad
          ip address add fe80::2/64 dev $side nodad
        done
        exec "$@"
        """;

    @Test
    void eachZoneGetsItsOwnDatagramsAndReplies() {
        try (ChildJvm jvm = ChildJvm.of(Story.class)
                .prefix("unshare", "--net", "sh", "-ec", NETWORK, "sh")
                .jvmFlags("-XX:TieredStopAtLevel=1")
                .start()) {
            assertThat(jvm.awaitExit(Await.DEADLINE.multipliedBy(2)))
                    .as(jvm::output)
                    .isZero();
            jvm.awaitLine("all hold");
        }
    }

    static final class Story {
        private static final List<String> ZONES = List.of("east", "west");

        public static void main(String[] args) throws Exception {
            for (boolean hubDials : new boolean[] {true, false}) {
                try (RdsNode hubNode = node();
                        RdsNode east = node();
                        RdsNode west = node()) {
                    RdsSocket hub = bind(hubNode, new InetSocketAddress(5000));
                    List<RdsSocket> twins = List.of(bind(east, at(2, "east", 4000)), bind(west, at(2, "west", 4000)));
                    for (int i = 0; hubDials && i < 4; i++) {
                        send(hub, at(2, ZONES.get(i % 2), 4000), "call " + i);
                        assertThat(receive(twins.get(i % 2)).text()).isEqualTo("call " + i);
                    }
                    answerEach(hub, twins);
                }
            }
            System.out.println("all hold");
        }

        private static void answerEach(RdsSocket hub, List<RdsSocket> twins) throws IOException {
            List<SocketAddress> ways = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                send(twins.get(i), at(1, ZONES.get(i), 5000), "hello");
                hub.receive(datagram -> ways.addAll(List.of(datagram.source(), datagram.sender())));
            }
            for (int i = 0; i < 4; i++) {
                send(hub, ways.get(i), "reply " + i);
                assertThat(receive(twins.get(i / 2)).text()).isEqualTo("reply " + i);
            }
        }

        private static RdsNode node() {
            return Fabric.TCP.configure(RdsNode.builder()).build();
        }

        private static InetSocketAddress at(int host, String zone, int port) {
            return new InetSocketAddress("fe80::" + host + "%" + zone, port);
        }
    }
}
