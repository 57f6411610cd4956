package io.rds4j;

import io.rds4j.internal.ForwardingSocketImpl;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.MulticastSocket;

/**
 * Puts rds4j under every {@link DatagramSocket} and {@link MulticastSocket} of the JVM, for libraries that make their
 * own sockets. Where you can choose the socket, prefer an {@link RdsSocket}.
 *
 * <p>From then on none of those sockets can talk to a real UDP peer, such as a DNS or StatsD server, or join a
 * multicast group. {@code DatagramChannel} stays UDP. The JDK holds the socket's monitor while {@code receive} waits,
 * so a setter on another thread waits too, and on Java 21 a virtual thread is pinned.
 */
public final class RdsSocketImplFactory {
    private static boolean installed;

    private RdsSocketImplFactory() {}

    /**
     * Binds all sockets that are made from now on to the {@linkplain RdsNode#shared shared node}. It cannot be undone,
     * and a second call does nothing.
     *
     * @throws IOException if the JVM has another {@link java.net.DatagramSocketImplFactory} already
     */
    @SuppressWarnings("deprecation") // It is the only way in, and works on Java 17, 21 and 25.
    public static synchronized void install() throws IOException {
        if (!installed) {
            DatagramSocket.setDatagramSocketImplFactory(ForwardingSocketImpl::new);
            installed = true;
        }
    }
}
