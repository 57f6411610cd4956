package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** {@link Transport#LINUX_TCP} against a real kernel, in one boot. Our side runs on the host. */
@Tag("lab")
class LinuxTcpLabTest {
    private static final List<String> SMALLER = List.of("10.77.0.11", "10.77.0.12", "10.77.0.13");
    private static final List<String> LARGER = List.of("10.77.0.211", "10.77.0.212", "10.77.0.213");
    private static final List<String> IPV6 = List.of("fd77::211", "fd77::12", "fd77::13");

    @TestFactory
    List<DynamicTest> againstTheKernel() {
        String addresses = Stream.of(SMALLER, LARGER, IPV6)
                .flatMap(List::stream)
                .map(ip -> "ip address add " + ip + (ip.contains(":") ? "/64 nodad" : "/24") + " dev lab && ")
                .collect(Collectors.joining());
        String cases = Lab.junit(AsSmallerAddress.class, AsLargerAddress.class, OverIpv6.class);
        return Lab.run(LinuxKernel.beside(addresses + cases, "rds_tcp")).cases();
    }

    abstract static class OverTcp extends LinuxKernelCases {
        OverTcp(String kernelIp, List<String> ownIps) {
            super(Transport.LINUX_TCP, kernelIp, ownIps);
        }

        /** The kernel resets its connections when their buffer size is set. */
        @Override
        void cutLink(RdsNode node, int turn) throws IOException {
            if (turn % 2 == 0) {
                LinuxKernel.run("sysctl", "net.rds.tcp.rds_tcp_sndbuf", MIB);
            } else {
                node.resetLinks();
            }
        }
    }

    static class AsSmallerAddress extends OverTcp {
        AsSmallerAddress() {
            super(LinuxKernel.ADDRESS, SMALLER);
        }

        @Test
        void aWildcardSocketSendsAndIsReachedAtEveryAddress() throws IOException {
            RdsSocket socket = bind(node(), "0.0.0.0");
            InetSocketAddress kernel = bindKernel(MIB);

            send(socket, kernel, 1, 1, 100);
            assertThat(LinuxKernel.receive(kernel.getPort(), 1, 100)).containsExactly(1);
            for (String own : List.of("10.77.0.1", "10.77.0.200")) {
                LinuxKernel.run("send", kernel.getPort(), own, socket.getLocalPort(), 2, 1, 100);
                assertReceives(socket, kernel, 2, 100);
                send(socket, kernel, 3, 1, 100);
                assertThat(LinuxKernel.receive(kernel.getPort(), 3, 100)).containsExactly(3);
            }
        }
    }

    static class AsLargerAddress extends OverTcp {
        AsLargerAddress() {
            super(LinuxKernel.ADDRESS, LARGER);
        }
    }

    static class OverIpv6 extends OverTcp {
        OverIpv6() {
            super(LinuxKernel.IPV6_ADDRESS, IPV6);
        }
    }
}
