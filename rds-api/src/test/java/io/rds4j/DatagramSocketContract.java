package io.rds4j;

import java.net.DatagramSocket;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;

/**
 * What a drop-in replacement for {@link DatagramSocket} must do. The JDK's own socket passes this suite, which keeps
 * it honest. A subclass supplies the four constructors and {@link #awaitDelivered}.
 *
 * <p>Left out, because a reliable socket differs there: sizes above 65,507 bytes, sharing a port number with TCP,
 * multicast, and a packet whose length is set to the very length just received.
 */
abstract class DatagramSocketContract
        implements DatagramSocketContractBinding,
                DatagramSocketContractTraffic,
                DatagramSocketContractConnecting,
                DatagramSocketContractBlocking,
                DatagramSocketContractOptions {
    private final Deque<DatagramSocket> sockets = new ArrayDeque<>();

    @Override
    public DatagramSocket closeAfterTest(DatagramSocket socket) {
        sockets.push(socket);
        return socket;
    }

    @AfterEach
    void closeSockets() {
        sockets.forEach(DatagramSocket::close);
    }
}
