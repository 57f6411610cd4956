package io.rds4j.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPipeline;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.DatagramChannelConfig;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import io.rds4j.RdsSocket;
import io.rds4j.Undelivered;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.UnresolvedAddressException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A datagram channel that loses nothing in silence. Replace {@code .channel(NioDatagramChannel.class)} with {@code
 * .channel(RdsDatagramChannel.class)} at both ends. It runs on any event loop group, and never blocks it.
 *
 * <p>A write succeeds once rds4j has accepted the datagram. From then on it is delivered, or its {@link Undelivered}
 * report reaches {@code userEventTriggered}. Writes to a destination that has no room wait in the channel, where they
 * count towards the water marks, and writes to other destinations pass them.
 *
 * <p>A close takes effect at once, and its future completes when what was accepted has been delivered or reported.
 */
public final class RdsDatagramChannel extends AbstractChannel implements UnicastChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(true, ChannelReader.DATAGRAMS_PER_READ);

    private final RdsSocket socket;
    private final ChannelSettings config;
    private final ChannelReader reader;
    private final ChannelWriter writer;

    /** Completed on the event loop, after the last report or when the loop shuts down. */
    private final CompletableFuture<Void> lingered = new CompletableFuture<>();

    private final Runnable shutdownHook = this::closeWithoutLinger;

    /** Set during the superclass's constructor, whose pipeline asks for it. */
    private @Nullable Unsafe unsafe;

    /** Not the socket's own state: Netty must still see the channel active when it learns that the node has closed. */
    private volatile boolean open = true;

    /** Opens an unbound channel on the {@linkplain io.rds4j.RdsNode#shared shared node}. */
    public RdsDatagramChannel() {
        this(unboundSocket());
    }

    /**
     * Takes over the receiving, the reports and the closing of a socket, such as one of a node with its own settings.
     * If the socket is bound already, call the bootstrap's {@code register} instead of its {@code bind}.
     */
    public RdsDatagramChannel(RdsSocket socket) {
        super(null);
        this.socket = requireNonNull(socket, "socket");
        reader = new ChannelReader(this, socket);
        writer = new ChannelWriter(this, socket, (ReportingPipeline) pipeline());
        config = new ChannelSettings(this, socket, reader::pause);
    }

    @Override
    public DatagramChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && (socket.isBound() || (isRegistered() && config.isActiveOnRegistration()));
    }

    @Override
    public boolean isConnected() {
        return open && socket.isConnected();
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return (InetSocketAddress) super.localAddress();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return (InetSocketAddress) super.remoteAddress();
    }

    @Override
    public Unsafe unsafe() {
        if (unsafe == null) {
            unsafe = new ForwardingUnsafe(super.unsafe()) {
                @Override
                public void write(Object message, ChannelPromise promise) {
                    writer.write(message, promise);
                }
            };
        }
        return unsafe;
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new Operations();
    }

    @Override
    protected DefaultChannelPipeline newChannelPipeline() {
        return new ReportingPipeline(this);
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return true;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return socket.getLocalSocketAddress();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return socket.getRemoteSocketAddress();
    }

    @Override
    @SuppressWarnings("deprecation") // Netty 4.1 has no other.
    protected void doRegister() throws SocketException {
        // A loop that shuts down closes only the channels on its selector.
        if (eventLoop() instanceof SingleThreadEventExecutor loop) {
            loop.addShutdownHook(shutdownHook);
        }
        socket.onUndelivered(this::handOver);
        if (socket.isBound()) {
            reader.start();
        }
    }

    @Override
    protected void doDeregister() {
        reader.stop();
        if (eventLoop() instanceof SingleThreadEventExecutor loop) {
            loop.removeShutdownHook(shutdownHook);
        }
    }

    @Override
    protected void doBind(@Nullable SocketAddress address) throws SocketException {
        if (socket.isBound()) {
            throw new AlreadyBoundException();
        }
        socket.bind(requireResolved(address));
        reader.start();
    }

    @Override
    protected void doDisconnect() {
        socket.disconnect();
    }

    @Override
    protected void doBeginRead() {
        reader.resume();
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer flushed) {
        writer.flush(flushed);
    }

    @Override
    protected void doClose() {
        if (open) {
            open = false;
            var unused = socket.closeAsync().thenRun(() -> {
                if (!runOnLoop(() -> lingered.complete(null))) {
                    lingered.complete(null);
                }
            });
            writer.close();
        }
    }

    int datagramsPerWrite() {
        return config.getMaxMessagesPerWrite();
    }

    /** As with UDP, a channel that sends or connects before it binds gets a free port. */
    void bindIfUnbound() throws SocketException {
        if (!socket.isBound()) {
            doBind(null);
        }
    }

    /** Runs a task on whichever loop has the channel by then. Returns false if there is none that takes tasks. */
    boolean runOnLoop(Runnable task) {
        try {
            eventLoop().execute(() -> {
                if (eventLoop().inEventLoop()) {
                    task.run();
                } else {
                    runOnLoop(task);
                }
            });
            return true;
        } catch (RejectedExecutionException | IllegalStateException noLoop) {
            return false;
        }
    }

    static @Nullable SocketAddress requireResolved(@Nullable SocketAddress address) {
        if (address instanceof InetSocketAddress inet && inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return address;
    }

    private void handOver(Undelivered report) {
        boolean taken = runOnLoop(() -> {
            pipeline().fireUserEventTriggered(report);
            writer.onUndelivered(report);
        });
        if (!taken) {
            ((ReportingPipeline) pipeline()).logUnhandled(report);
        }
    }

    private void closeWithoutLinger() {
        unsafe().close(unsafe().voidPromise());
        lingered.complete(null);
    }

    private static RdsSocket unboundSocket() {
        try {
            RdsSocket socket = new RdsSocket(null);
            socket.setBroadcast(false); // The default of a channel. With it on, Netty warns at each bind.
            return socket;
        } catch (SocketException e) {
            throw new ChannelException("Failed to open an rds4j socket", e);
        }
    }

    private final class Operations extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
            if (!promise.setUncancellable() || !ensureOpen(promise)) {
                return;
            }
            boolean wasActive = isActive();
            try {
                if (local != null) {
                    doBind(local);
                } else if (socket.isConnected()) {
                    throw new AlreadyConnectedException();
                }
                bindIfUnbound();
                socket.connect(requireNonNull(requireResolved(remote)));
            } catch (SocketException | RuntimeException e) {
                close(voidPromise());
                safeSetFailure(promise, annotateConnectException(e, remote));
                return;
            }
            safeSetSuccess(promise);
            if (!wasActive) {
                pipeline().fireChannelActive();
            }
        }

        /** Netty's own would fail an inactive channel's writes, whose promises only the writer has. */
        @Override
        protected void flush0() {
            doWrite(outboundBuffer());
        }

        /** Keeps the handlers in the pipeline until the last report has passed through it. */
        @Override
        protected Executor prepareToClose() {
            doClose();
            return finishClose -> {
                var unused = lingered.thenRun(finishClose);
            };
        }
    }
}
