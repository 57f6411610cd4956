package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Runs the suite that the JDK's socket passes on ours, through the constructors that a drop-in user calls. */
class RdsSocketContractTest extends DatagramSocketContract {
    @BeforeAll
    static void shortenTheSharedNodesTimeouts() {
        RdsNode.shared().close();
        System.setProperty("rds4j.deliveryTimeout", "3s");
    }

    @AfterAll
    static void restoreTheSharedNode() {
        System.clearProperty("rds4j.deliveryTimeout");
        RdsNode.shared().close();
    }

    @Override
    public DatagramSocket newSocket() throws SocketException {
        return new RdsSocket();
    }

    @Override
    public DatagramSocket newSocket(int port) throws SocketException {
        return new RdsSocket(port);
    }

    @Override
    public DatagramSocket newSocket(int port, InetAddress address) throws SocketException {
        return new RdsSocket(port, address);
    }

    @Override
    public DatagramSocket newSocket(SocketAddress address) throws SocketException {
        return new RdsSocket(address);
    }

    @Override
    public void awaitDelivered(DatagramSocket sender) throws IOException {
        ((RdsSocket) sender).flush(Await.DEADLINE);
    }

    /** A method that a later JDK adds would reach the inert impl. */
    @Test
    void overridesEveryPublicMethodOfTheJdksSocket() {
        assertThat(RdsSocket.class.getMethods())
                .filteredOn(method -> !java.lang.reflect.Modifier.isStatic(method.getModifiers()))
                .noneMatch(method -> method.getDeclaringClass() == DatagramSocket.class);
    }
}
