package io.rds4j;

import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.net.SocketException;

/** Shows that the contract asks for nothing but what the JDK's UDP socket does. */
class JdkSocketContractTest extends DatagramSocketContract {
    @Override
    public DatagramSocket newSocket() throws SocketException {
        return new DatagramSocket();
    }

    @Override
    public DatagramSocket newSocket(int port) throws SocketException {
        return new DatagramSocket(port);
    }

    @Override
    public DatagramSocket newSocket(int port, InetAddress address) throws SocketException {
        return new DatagramSocket(port, address);
    }

    @Override
    public DatagramSocket newSocket(SocketAddress address) throws SocketException {
        return new DatagramSocket(address);
    }

    @Override
    public void awaitDelivered(DatagramSocket sender) {
        // On loopback, Linux hands a UDP datagram to its socket within the call to send.
    }
}
