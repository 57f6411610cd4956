package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.fabric.verbs.CmListener;
import io.rds4j.transport.internal.fabric.verbs.Connecting;
import io.rds4j.transport.internal.fabric.verbs.PathOptions;
import io.rds4j.transport.internal.fabric.verbs.RejectedException;
import io.rds4j.transport.internal.fabric.verbs.Shape;
import io.rds4j.transport.internal.fabric.verbs.Verbs;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** RDS over InfiniBand and RoCE: one queue pair per connection, which either side may open. */
final class RdmaNetwork implements Network {
    static final int PORT = 18634;

    /**
     * A kernel wakes us with a message's last fragment only, so the ring must hold all 256 of the largest, besides the
     * buffers that wait for a refill.
     */
    static final Shape SHAPE = new Shape(320, 4096, 64, true);

    private static final long RELISTEN_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Engine engine;
    private final LinuxDialect dialect;
    private final int typeOfService;
    private final List<Door> doors = new ArrayList<>();
    private @Nullable Verbs verbs;

    RdmaNetwork(Engine engine, LinuxDialect dialect, int typeOfService) {
        this.typeOfService = typeOfService;
        this.engine = engine;
        this.dialect = dialect;
    }

    @Override
    public void checkFamily(InetAddress address) throws SocketException {
        if (!(address instanceof Inet4Address) && !address.isAnyLocalAddress()) {
            throw new SocketException("LINUX_RDMA has no IPv6, so it cannot use " + address + ": use LINUX_TCP");
        }
    }

    @Override
    public void checkLocal(InetAddress address) throws IOException {
        checkFamily(address);
        verbs().fit(address, SHAPE);
    }

    @Override
    public void listen(InetAddress address) throws IOException {
        checkLocal(address);
        Door door = new Door(address.isAnyLocalAddress() ? InetAddress.getByAddress(new byte[4]) : address);
        try {
            door.open();
        } catch (IOException e) {
            throw new BindException("Cannot bind " + address + ": " + e.getMessage() + ". LINUX_RDMA needs RDMA port "
                    + PORT + ", so an IP address has room for one node or the kernel's rds_rdma module: use another"
                    + " address");
        }
        doors.add(door);
    }

    @Override
    public Attempt dial(LinuxSupervisor path) throws IOException {
        Ends ends = path.ends();
        byte[] request = PrivateData.encode(ends, PrivateData.VERSION_3_1);
        InetSocketAddress to = new InetSocketAddress(ends.remote(), PORT);
        return new Opening(path, verbs().connect(ends.local(), to, SHAPE, request, path::wake), true);
    }

    /** Either side dials for itself. */
    @Override
    public boolean mustRedial(Ends ends) {
        return false;
    }

    @Override
    public void close() {
        doors.forEach(Door::close);
        if (verbs != null) {
            verbs.close();
        }
    }

    private Verbs verbs() throws IOException {
        if (verbs == null) {
            verbs = Verbs.open(
                    new PathOptions(engine.limits().silenceNanos(), typeOfService),
                    engine.limits().bufferBytes() / 2);
        }
        return verbs;
    }

    private void answer(CmListener.Request request) {
        if (!accept(request)) {
            request.reject(PrivateData.refusal());
        }
    }

    private boolean accept(CmListener.Request request) {
        Ends ends;
        try {
            ends = new Ends(
                    request.localAddress().getAddress(), request.remoteAddress().getAddress());
        } catch (IOException notIpv4) {
            return false;
        }
        try {
            byte[] reply = PrivateData.answer(ends, request.privateData());
            LinuxSupervisor path = ends.isLoop() ? null : dialect.pathForCaller(ends);
            // When both sides dial, a kernel refuses and backs off. If we always gave way, two of us would never meet.
            if (path == null || (path.isDialling() && ends.isLocalSmaller())) {
                return false;
            }
            path.onCall(new Opening(path, request.accept(SHAPE, reply, path::wake), false));
            return true;
        } catch (IOException failure) {
            dialect.onCallerRefused(ends, failure);
            return false;
        }
    }

    /** Listens on one address, and again once it has moved to another port, or a device that was removed is back. */
    private final class Door {
        private final InetAddress address;
        private final Signal signal = engine.newSignal(this::takeRequests);
        private final Timers.Timer relisten = engine.timers().newTimer(this::reopen);
        private @Nullable CmListener listener;

        Door(InetAddress address) {
            this.address = address;
        }

        void open() throws IOException {
            listener = verbs().listen(new InetSocketAddress(address, PORT), () -> {
                signal.raise();
                engine.host().wake();
            });
        }

        void close() {
            relisten.cancel();
            if (listener != null) {
                listener.close();
                listener = null;
            }
        }

        private void takeRequests() {
            try {
                for (CmListener.Request request; listener != null && (request = listener.poll()) != null; ) {
                    answer(request);
                }
            } catch (IOException deviceIsGone) {
                engine.host().log(Level.WARNING, "Cannot accept on " + address + ": " + deviceIsGone.getMessage());
                close();
                relisten.armWithin(RELISTEN_NANOS);
            }
        }

        private void reopen() {
            try {
                open();
            } catch (IOException stillGone) {
                relisten.armWithin(RELISTEN_NANOS);
            }
        }
    }

    private final class Opening implements Attempt {
        private final LinuxSupervisor path;
        private final Connecting connecting;
        private final boolean dialled;

        Opening(LinuxSupervisor path, Connecting connecting, boolean dialled) {
            this.path = path;
            this.connecting = connecting;
            this.dialled = dialled;
        }

        @Override
        public @Nullable Link poll() throws IOException {
            QueuePair queuePair = pollQueuePair();
            if (queuePair == null) {
                return null;
            }
            try {
                if (dialled) {
                    PrivateData.checkReply(connecting.reply());
                }
            } catch (ProtocolException e) {
                queuePair.close();
                throw e;
            }
            LinuxConnection connection = path.connection();
            return RingLink.withoutCredits(
                    new RdmaFrames(queuePair, connection), connection, engine.timers(), engine.counters());
        }

        @Override
        public void close() {
            connecting.close();
        }

        private @Nullable QueuePair pollQueuePair() throws IOException {
            try {
                return connecting.poll();
            } catch (RejectedException e) {
                throw e.isFromListener() || !dialled
                        ? e
                        : new ConnectException(e.getMessage() + ": load rds_rdma on that host");
            }
        }
    }
}
