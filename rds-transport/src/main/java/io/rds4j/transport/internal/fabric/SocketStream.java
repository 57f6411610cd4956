package io.rds4j.transport.internal.fabric;

import java.io.IOException;
import java.net.InetSocketAddress;

/** A plain TCP connection, with what it takes to set up a link on it. */
public interface SocketStream extends Stream {
    /** From now on {@code owner} runs in the engine whenever the connection is ready for something. */
    void handOverTo(Runnable owner);

    /**
     * Whether the connection is established.
     *
     * @throws IOException if it cannot be; a {@link java.net.ConnectException} only if nothing listens
     */
    boolean finishConnect() throws IOException;

    InetSocketAddress localAddress() throws IOException;

    InetSocketAddress remoteAddress() throws IOException;

    /** Whether any byte has been read. */
    boolean hasReceived();

    /** While paused, the owner is not told that there is something to read. */
    void pauseReading(boolean paused);
}
