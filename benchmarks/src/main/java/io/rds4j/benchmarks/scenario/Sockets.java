package io.rds4j.benchmarks.scenario;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;

/** Plain {@link DatagramSocket} code. A cold JVM runs it too, so it uses no lambda and little else of the JDK. */
final class Sockets {
    private Sockets() {}

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    static InetSocketAddress loopback(String port) {
        return loopback(Integer.parseInt(port));
    }

    static DatagramSocket open(boolean udp) throws IOException {
        return udp ? new DatagramSocket(loopback(0)) : Ours.open();
    }

    static RdsSocket onNewNode() throws IOException {
        return RdsNode.builder().systemSettings().build().bind(loopback(0));
    }

    /** A class of its own, so that nothing of rds4j is loaded before its first socket is asked for. */
    private static final class Ours {
        static DatagramSocket open() throws IOException {
            return new RdsSocket(loopback(0));
        }
    }

    /** Makes numbered calls, one at a time, and checks each answer. */
    static final class Caller {
        private final DatagramSocket socket;
        private final DatagramPacket request;
        private final DatagramPacket answer;
        private final ByteBuffer sent;
        private final ByteBuffer received;
        private long sequence;

        Caller(DatagramSocket socket, int bytes) {
            this.socket = socket;
            sent = ByteBuffer.allocate(bytes);
            received = ByteBuffer.allocate(bytes);
            request = new DatagramPacket(sent.array(), bytes);
            answer = new DatagramPacket(received.array(), bytes);
        }

        Caller to(SocketAddress server) {
            request.setSocketAddress(server);
            return this;
        }

        void call() throws IOException {
            sent.putLong(0, ++sequence);
            socket.send(request);
            socket.receive(answer);
            if (answer.getLength() != sent.capacity() || received.getLong(0) != sequence) {
                throw new IOException("call " + sequence + " got the answer to " + received.getLong(0));
            }
        }

        /** Returns the number of calls. */
        long callUntil(long endNanos) throws IOException {
            long calls = 0;
            do {
                call();
                calls++;
            } while (System.nanoTime() - endNanos < 0);
            return calls;
        }
    }

    /** Sends the next datagram back to where it came from. */
    static void echo(DatagramSocket socket, DatagramPacket packet) throws IOException {
        socket.receive(packet);
        socket.send(packet);
    }
}
