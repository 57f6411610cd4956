package io.rds4j.benchmarks.contender;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Plain {@link DatagramSocket} code, the same for the JDK's socket and for ours. */
abstract class PacketEndpoint implements Endpoint {
    private final DatagramSocket[] sockets;
    private final boolean newPackets;
    private final byte[] inbox;
    private final DatagramPacket reused;
    private InetSocketAddress[] peers = {};

    PacketEndpoint(Shape shape, DatagramSocket... sockets) {
        this.sockets = sockets;
        newPackets = shape.has(Shape.Trait.NEW_PACKETS);
        inbox = new byte[shape.bytes()];
        reused = new DatagramPacket(inbox, inbox.length);
    }

    @Override
    public String address() {
        return Arrays.stream(sockets)
                .map(socket -> Integer.toString(socket.getLocalPort()))
                .collect(Collectors.joining(","));
    }

    @Override
    public void connect(String peerAddress) {
        peers = Arrays.stream(peerAddress.split(","))
                .map(port -> new InetSocketAddress(LOOPBACK, Integer.parseInt(port)))
                .toArray(InetSocketAddress[]::new);
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        DatagramSocket socket = sockets[route % sockets.length];
        InetSocketAddress peer = peers[route % peers.length];
        if (newPackets) {
            return () -> socket.send(new DatagramPacket(payload, payload.length, peer));
        }
        var packet = new DatagramPacket(payload, payload.length, peer);
        return () -> socket.send(packet);
    }

    @Override
    public void receive(int route, Sink sink) throws IOException {
        DatagramPacket packet = newPackets ? new DatagramPacket(inbox, inbox.length) : reused;
        sockets[sockets.length == 1 ? 0 : route].receive(packet);
        sink.accept(inbox, packet.getLength());
    }
}
