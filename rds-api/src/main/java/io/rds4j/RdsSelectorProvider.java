package io.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.internal.nio.RdsChannel;
import io.rds4j.internal.nio.RdsSelector;
import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import org.jspecify.annotations.Nullable;

/**
 * Opens {@link DatagramChannel}s on the {@linkplain RdsNode#shared shared node}, and selectors that can watch them.
 * Replace {@code DatagramChannel.open()} with {@code RdsSelectorProvider.provider().openDatagramChannel()} at both
 * ends, and {@code Selector.open()} with {@code RdsSelectorProvider.provider().openSelector()}.
 *
 * <p>Such a selector also serves the JDK's own channels and pipes, however they were opened. The JDK's selectors
 * cannot watch our channels.
 *
 * <p>What differs from UDP is as for an {@link RdsSocket}, except that {@code close} lingers in the background. A
 * non-blocking {@code send} returns 0 while its destination has no room, and {@code OP_WRITE} then waits for room there.
 */
public final class RdsSelectorProvider extends SelectorProvider {
    private static final RdsSelectorProvider INSTANCE = new RdsSelectorProvider();

    private RdsSelectorProvider() {}

    /** The only instance. It does not replace the JVM's default provider. */
    public static RdsSelectorProvider provider() {
        return INSTANCE;
    }

    @Override
    public DatagramChannel openDatagramChannel() throws IOException {
        return openDatagramChannel(StandardProtocolFamily.INET6);
    }

    @Override
    public DatagramChannel openDatagramChannel(ProtocolFamily family) throws IOException {
        if (requireNonNull(family) != StandardProtocolFamily.INET && family != StandardProtocolFamily.INET6) {
            throw new UnsupportedOperationException("The protocol family is " + family + ": pass INET or INET6");
        }
        return new RdsChannel(this, family == StandardProtocolFamily.INET);
    }

    @Override
    public AbstractSelector openSelector() throws IOException {
        return new RdsSelector(this);
    }

    /** The JDK's own. */
    @Override
    public Pipe openPipe() throws IOException {
        return Pipe.open();
    }

    /** The JDK's own. */
    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return ServerSocketChannel.open();
    }

    /** The JDK's own. */
    @Override
    public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
        return ServerSocketChannel.open(family);
    }

    /** The JDK's own. */
    @Override
    public SocketChannel openSocketChannel() throws IOException {
        return SocketChannel.open();
    }

    /** The JDK's own. */
    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        return SocketChannel.open(family);
    }

    /** The JDK's own. */
    @Override
    public @Nullable Channel inheritedChannel() throws IOException {
        return System.inheritedChannel();
    }
}
