package io.rds4j.transport.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class TargetTest {
    private static final Peer PEER = new Peer(new UUID(0, 1), List.of());
    private static final InetSocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);

    @Test
    void aSenderIsOneSocketOfOneNodeWhereverItWasHeardFrom() {
        Target sender = sender(PEER, 1, 7);
        Target elsewhere = new Target(
                new InetSocketAddress(ADDRESS.getAddress(), 2),
                sender(PEER, 1, 7).sender());

        assertThat(sender).isEqualTo(elsewhere).hasSameHashCodeAs(elsewhere);
        assertThat(List.of(
                        sender(PEER, 2, 7),
                        sender(PEER, 1, 8),
                        sender(new Peer(new UUID(0, 2), List.of()), 1, 7),
                        new Target(ADDRESS)))
                .allSatisfy(other ->
                        assertThat(other.equals(sender) || sender.equals(other)).isFalse());
    }

    @Test
    void onlyAResolvedAddressWithoutASenderIsPlain() {
        assertThat(new Target(ADDRESS).isPlain()).isTrue();
        assertThat(sender(PEER, 1, 7).isPlain()).isFalse();
        assertThat(new Target(InetSocketAddress.createUnresolved("service.invalid", 1)).isPlain())
                .isFalse();
    }

    @Test
    void aLinkLocalAddressInAnotherZoneIsAnotherHost() throws UnknownHostException {
        assertThat(Target.isSameHost(
                        linkLocal(1, 1).getAddress(), linkLocal(1, 2).getAddress()))
                .isTrue();
        assertThat(Target.isSameHost(
                        linkLocal(1, 1).getAddress(), linkLocal(2, 1).getAddress()))
                .isFalse();
        assertThat(Target.isSameHost(linkLocal(0, 1).getAddress(), ADDRESS.getAddress()))
                .isFalse();
        assertThat(new Target(linkLocal(1, 1)))
                .isEqualTo(new Target(linkLocal(1, 1)))
                .isNotEqualTo(new Target(linkLocal(2, 1)));
    }

    @Test
    void anAddressWithoutAZoneNamesItsPortInAnyZone() throws UnknownHostException {
        assertThat(Target.names(linkLocal(0, 1), linkLocal(2, 1))).isTrue();
        assertThat(Target.names(linkLocal(2, 1), linkLocal(2, 1))).isTrue();
        assertThat(Target.names(linkLocal(1, 1), linkLocal(2, 1))).isFalse();
        assertThat(Target.names(linkLocal(0, 1), linkLocal(2, 2))).isFalse();
        assertThat(Target.names(linkLocal(0, 1), ADDRESS)).isFalse();
    }

    private static Target sender(Peer peer, int port, int socketId) {
        return new Target(ADDRESS, new Target.Sender(peer, port, socketId));
    }

    private static InetSocketAddress linkLocal(int zone, int port) throws UnknownHostException {
        byte[] ip = HexFormat.of().parseHex("fe800000000000000000000000000001");
        return new InetSocketAddress(Inet6Address.getByAddress(null, ip, zone), port);
    }
}
