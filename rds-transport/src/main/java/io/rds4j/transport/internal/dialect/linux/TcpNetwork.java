package io.rds4j.transport.internal.dialect.linux;

import static java.util.Objects.requireNonNullElse;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.runtime.ChannelStream;
import io.rds4j.transport.internal.runtime.Listener;
import io.rds4j.transport.internal.runtime.Poller;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * RDS over TCP. Only a connection from the smaller address to the larger carries data. One the other way is a
 * <em>knock</em>: a request to be called.
 */
final class TcpNetwork implements Network, Listener.Handler {
    static final int PORT = 16385;

    private final Engine engine;
    private final Poller poller;
    private final LinuxDialect dialect;
    private final TcpLink.Buffers buffers = new TcpLink.Buffers();
    private final List<Listener> listeners = new ArrayList<>();

    TcpNetwork(Engine engine, Poller poller, LinuxDialect dialect) {
        this.engine = engine;
        this.poller = poller;
        this.dialect = dialect;
    }

    @Override
    public void checkFamily(InetAddress address) {}

    @Override
    public void checkLocal(InetAddress address) throws IOException {
        try (DatagramChannel channel = DatagramChannel.open()) {
            channel.bind(new InetSocketAddress(address, 0));
        } catch (BindException | UnsupportedAddressTypeException e) {
            throw new BindException("Cannot bind " + address + ": choose an address of this host");
        }
    }

    @Override
    public void listen(InetAddress address) throws IOException {
        checkLocal(address);
        try {
            listeners.add(new Listener(engine, poller, new InetSocketAddress(address, PORT), this));
        } catch (BindException e) {
            throw new BindException("Cannot bind " + address + ": "
                    + requireNonNullElse(e.getCause(), e).getMessage() + ". LINUX_TCP needs TCP port " + PORT
                    + ", so an IP address has room for one node or the kernel's rds_tcp module: use another address");
        }
    }

    @Override
    public Attempt dial(LinuxSupervisor path) throws IOException {
        InetSocketAddress to = new InetSocketAddress(path.ends().remote(), PORT);
        try {
            return new Dialled(path, ChannelStream.dial(poller, path.ends().local(), to));
        } catch (ConnectException e) {
            throw explain(e);
        }
    }

    @Override
    public boolean mustRedial(Ends ends) {
        return ends.isLocalSmaller();
    }

    @Override
    public void close() {
        listeners.forEach(listener -> listener.close(() -> {}));
        buffers.free();
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        Ends ends = new Ends(
                ((InetSocketAddress) channel.getLocalAddress()).getAddress(),
                ((InetSocketAddress) channel.getRemoteAddress()).getAddress());
        LinuxSupervisor path = ends.isLoop() ? null : dialect.pathForCaller(ends);
        if (path == null) {
            poller.close(channel);
        } else if (ends.isLocalSmaller()) {
            poller.close(channel);
            path.onKnock();
        } else {
            path.onCall(new Accepted(path, channel));
        }
    }

    /** Every accepted connection is a link or about to be one, so there is none to spare. */
    @Override
    public void onAcceptFailed() {}

    private static ConnectException explain(ConnectException failure) {
        return new ConnectException(failure.getMessage() + " at TCP port " + PORT + ": load rds_tcp on that host");
    }

    private final class Dialled implements Attempt {
        private final LinuxSupervisor path;
        private final ChannelStream stream;
        private boolean knocked;

        Dialled(LinuxSupervisor path, ChannelStream stream) {
            this.path = path;
            this.stream = stream;
            stream.handOverTo(path::onReady);
        }

        @Override
        public @Nullable Link poll() throws IOException {
            try {
                if (knocked || !stream.finishConnect()) {
                    return null;
                }
            } catch (ConnectException e) {
                throw explain(e);
            }
            if (path.ends().isLocalSmaller()) {
                return new TcpLink(stream, path.connection(), buffers, engine.counters());
            }
            knocked = true;
            stream.close();
            return null;
        }

        /** The peer may overlook a knock, so it is repeated soon. */
        @Override
        public long patienceNanos(Limits limits) {
            return path.ends().isLocalSmaller() ? limits.handshakeNanos() : limits.heartbeatNanos();
        }

        @Override
        public void close() {
            stream.close();
        }
    }

    private final class Accepted implements Attempt {
        private final LinuxSupervisor path;
        private final SocketChannel channel;

        Accepted(LinuxSupervisor path, SocketChannel channel) {
            this.path = path;
            this.channel = channel;
        }

        @Override
        public Link poll() throws IOException {
            ChannelStream stream = new ChannelStream(poller, channel);
            stream.handOverTo(path::onReady);
            return new TcpLink(stream, path.connection(), buffers, engine.counters());
        }

        @Override
        public void close() {
            poller.close(channel);
        }
    }
}
