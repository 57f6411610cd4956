package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A node with one socket, for the shared-memory tests. As a program, it echoes what it receives. */
record SharedMemoryPeer(RdsNode node, RdsSocket socket) implements AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    /** One line of a process's memory map. */
    record Mapping(long address, long bytes, long inode) {
        static Mapping parse(String line) {
            String[] fields = line.split("[- ]", 3);
            long address = Long.parseUnsignedLong(fields[0], 16);
            long end = Long.parseUnsignedLong(fields[1], 16);
            return new Mapping(address, end - address, Long.parseLong(line.split(" +", -1)[4]));
        }
    }

    public static void main(String[] args) throws IOException {
        try (SharedMemoryPeer echo = open(Transport.AUTO, Path.of(args[0]))) {
            echo.socket.setSoTimeout(0);
            System.out.println("port " + echo.socket.getLocalPort());
            while (true) {
                echo.socket.receive(datagram -> echo.socket.send(datagram.payload(), datagram.source()));
            }
        }
    }

    static InetSocketAddress awaitAddress(ChildJvm echo) {
        String line = echo.awaitLine("port ");
        return new InetSocketAddress(ANY_PORT.getAddress(), Integer.parseInt(line.replaceAll("\\D", "")));
    }

    static SharedMemoryPeer open(Transport transport, Path directory) throws IOException {
        return open(RdsNode.builder().transport(transport).sharedMemoryDirectory(directory));
    }

    static SharedMemoryPeer open(RdsNode.Builder builder) throws IOException {
        RdsNode node = builder.deliveryTimeout(Await.DEADLINE).build();
        RdsSocket socket = node.bind(ANY_PORT);
        socket.setSoTimeout((int) Await.DEADLINE.toMillis());
        return new SharedMemoryPeer(node, socket);
    }

    /** What a process has mapped of the files in {@code directory}. */
    static List<Mapping> mappings(long pid, Path directory) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + pid + "/maps")).stream()
                .filter(line -> line.contains(directory + "/"))
                .map(Mapping::parse)
                .toList();
    }

    static List<Mapping> ownMappings(Path directory) throws IOException {
        return mappings(ProcessHandle.current().pid(), directory);
    }

    InetSocketAddress address() {
        return (InetSocketAddress) socket.getLocalSocketAddress();
    }

    ConnectionStats connection() {
        List<ConnectionStats> connections = node.stats().connections();
        assertThat(connections).hasSize(1);
        return connections.get(0);
    }

    long counter(String name) {
        return node.stats().counter(name);
    }

    void send(NumberedStream stream, int count, InetSocketAddress to) throws IOException {
        for (int i = 0; i < count; i++) {
            socket.send(ByteBuffer.wrap(stream.payload(i)), to);
        }
    }

    void expect(NumberedStream stream, int count) throws IOException {
        NumberedStream.Checker checker = stream.checker(count);
        while (!checker.isComplete()) {
            socket.receive(datagram -> checker.check(datagram.payload()));
        }
    }

    /** Sends a few datagrams to {@code receiver}, and waits until they have been read and acknowledged. */
    void reach(SharedMemoryPeer receiver) throws IOException {
        NumberedStream stream = NumberedStream.fixed(1, 100);
        send(stream, 10, receiver.address());
        receiver.expect(stream, 10);
        socket.flush(Await.DEADLINE);
    }

    /** Sends a few datagrams to an echoing program, and waits until they are back. */
    void reachEcho(InetSocketAddress echo) throws IOException {
        NumberedStream stream = NumberedStream.fixed(1, 100);
        send(stream, 10, echo);
        expect(stream, 10);
        socket.flush(Await.DEADLINE);
    }

    @Override
    public void close() {
        node.close();
    }
}
