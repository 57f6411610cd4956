package io.rds4j;

import static io.rds4j.LinuxKernel.DEADLINE;
import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** {@link Transport#LINUX_RDMA} against a real kernel, over Soft-RoCE. Our side runs in a second guest. */
@Tag("lab")
class LinuxRdmaLabTest {
    static final List<String> OWN = List.of("10.77.0.11", "10.77.0.212", "10.77.0.13", "10.77.0.14", "10.77.0.15");

    @TestFactory
    List<DynamicTest> againstTheKernel() {
        Lab.Guest ours = Lab.guest().tap("tap1").modules("rdma_rxe");
        OWN.forEach(ip -> ours.address(ip + "/24"));
        return Lab.run(LinuxKernel.beside(
                        ours.command(Lab.junit(OverRoce.class, LinuxRemoteMemoryCases.class)), "rdma_rxe", "rds_rdma"))
                .cases();
    }

    static class OverRoce extends LinuxKernelCases {
        OverRoce() {
            super(Transport.LINUX_RDMA, LinuxKernel.ADDRESS, OWN);
        }

        /** More frames than either ring holds pass each way, so credits would have had to move. */
        @Test
        void aKernelThatWouldUseCreditsDoesWithout() throws IOException {
            LinuxKernel.run("sysctl", "net.rds.ib.flow_control", 1);
            try {
                RdsSocket socket = bind(node());
                InetSocketAddress kernel = bindKernel(8 * MIB);

                send(socket, kernel, 0, 5, MIB);
                assertThat(LinuxKernel.receive(kernel.getPort(), 4, MIB)).isEqualTo(range(0, 5));
                LinuxKernel.run("send", kernel.getPort(), addressOf(socket), 0, 2, MIB);
                assertReceives(socket, kernel, 0, MIB);
                assertReceives(socket, kernel, 1, MIB);

                assertThat(LinuxKernel.counter("ib_tx_credit_updates")).isZero();
                assertThat(LinuxKernel.counter("ib_tx_throttle")).isZero();
            } finally {
                LinuxKernel.run("sysctl", "net.rds.ib.flow_control", 0);
            }
        }

        @Test
        void twoOfOurNodesThatDialAtOnceMeetAndSurviveAReset() throws Exception {
            RdsNode node = node();
            RdsSocket left = bind(node, OWN.get(3));
            RdsSocket right = bind(node(), OWN.get(4));

            Future<?> sending = nodes.inBackground(() -> send(right, addressOf(left), 0, 40, 9000));
            send(left, addressOf(right), 0, 40, 9000);
            for (int number = 0; number < 40; number++) {
                assertReceives(left, addressOf(right), number, 9000);
                assertReceives(right, addressOf(left), number, 9000);
                if (number == 0) {
                    node.resetLinks();
                }
            }
            sending.get();
            left.flush(DEADLINE);
            right.flush(DEADLINE);

            assertThat(node.stats().counter("links_lost")).isPositive();
            assertThatThrownBy(() -> bind(node(), OWN.get(3)))
                    .isInstanceOf(BindException.class)
                    .hasMessageContaining("one node");
        }
    }
}
