package io.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.internal.Durations;
import io.rds4j.internal.FilteredPeer;
import io.rds4j.internal.JmxRegistration;
import io.rds4j.internal.NodeDescription;
import io.rds4j.internal.NodeNames;
import io.rds4j.internal.PublicErrors;
import io.rds4j.internal.PublicOwnedRegion;
import io.rds4j.internal.StatsView;
import io.rds4j.internal.SystemSettings;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.dialect.linux.LinuxDialect;
import io.rds4j.transport.internal.fabric.DirectMemory;
import io.rds4j.transport.internal.security.AllowList;
import io.rds4j.transport.internal.security.Security;
import io.rds4j.transport.internal.socket.OpenNode;
import io.rds4j.transport.internal.socket.Ping;
import io.rds4j.transport.internal.socket.Preloader;
import io.rds4j.transport.internal.wire.Packing;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * One instance of the library: a thread, a pool of buffers, and one connection per peer that all its sockets share.
 * Most programs need only the {@linkplain #shared shared node}, which {@link RdsSocket}'s constructors use.
 */
public final class RdsNode implements AutoCloseable {
    private static final ReentrantLock SHARED_LOCK = new ReentrantLock();
    private static volatile @Nullable RdsNode shared;

    private final OpenNode node;
    private final NodeDescription description;

    static {
        Preloader.start();
    }

    private RdsNode(OpenNode node, NodeDescription description) {
        this.node = node;
        this.description = description;
        node.transport().monitor().describe(description);
        JmxRegistration.begin(node);
        node.transport().whenForgotten(this, node::closeInBackground);
    }

    /**
     * The JVM's own node, which is set up at first use from the {@linkplain Builder#systemSettings system properties and
     * environment variables}. If it has been closed, this starts another.
     *
     * @throws IllegalArgumentException if a setting has a wrong value
     */
    public static RdsNode shared() {
        RdsNode running = shared;
        if (running != null && !running.node.isClosed()) {
            return running;
        }
        SHARED_LOCK.lock();
        try {
            if (shared == null || shared.node.isClosed()) {
                shared = builder().systemSettings().build();
            }
            return shared;
        } finally {
            SHARED_LOCK.unlock();
        }
    }

    /** Starts from the defaults. System properties count only after {@link Builder#systemSettings}. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Opens a socket on this node.
     *
     * @param address where to bind it; port 0 picks a free port, and null does so on every local address
     */
    public RdsSocket bind(@Nullable SocketAddress address) throws IOException {
        return RdsSocket.open(this, address);
    }

    /**
     * Measures a round trip to the node that has a socket at {@code peer}. That node answers, not its application. The
     * time it takes to connect counts towards the timeout, but is not part of the result.
     *
     * @throws SocketTimeoutException if there is no answer in time
     */
    public Duration ping(SocketAddress peer, Duration timeout) throws IOException {
        return ping(null, peer, timeout);
    }

    /** Like {@link #ping(SocketAddress, Duration)}, from a local address; null leaves it to the operating system. */
    public Duration ping(@Nullable InetAddress from, SocketAddress peer, Duration timeout) throws IOException {
        try {
            return Ping.measure(node, from, peer, Durations.toNanos(timeout, "timeout"));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Allocates zeroed memory that peers can read and write once it is granted to them. It counts towards the JVM's
     * direct memory, and not towards the node's buffers.
     *
     * @throws IOException if there is no room, the node is closed, or its transport is {@link Transport#LINUX_TCP}
     */
    public MemoryRegion allocateRegion(int bytes) throws IOException {
        return new PublicOwnedRegion(node, bytes);
    }

    /** Drops every link, and so authenticates every peer again. Nothing is lost. */
    public void resetLinks() {
        node.transport().resetLinks();
    }

    /** The counters, sockets and connections as they are now. */
    public NodeStats stats() {
        return StatsView.of(node.transport().snapshot());
    }

    /** Closes every socket, which lingers, says goodbye to the peers and frees everything. */
    @Override
    public void close() {
        node.close();
    }

    NodeDescription description() {
        return description;
    }

    OpenNode internal() {
        return node;
    }

    /**
     * The settings of a node. Each scalar one is also a system property of the shared node, under the same name, and an
     * environment variable: {@code -Drds4j.deliveryTimeout=2s} or {@code RDS4J_DELIVERY_TIMEOUT=2s}. A wrong value is an {@link IllegalArgumentException}.
     */
    public static final class Builder {
        private static final long MIB = 1024 * 1024;

        private final Map<String, String> sources = new HashMap<>();
        private Transport transport = Transport.AUTO;
        private long deliveryTimeoutNanos = TimeUnit.SECONDS.toNanos(30);
        private long silenceTimeoutNanos = TimeUnit.SECONDS.toNanos(5);
        private long handshakeTimeoutNanos = TimeUnit.SECONDS.toNanos(10);
        private long lingerNanos = TimeUnit.SECONDS.toNanos(5);
        private long sendTimeoutNanos = Durations.NEVER;
        private boolean busyPoll;
        private long bufferBytes = 256 * MIB;
        private int maxDatagramBytes = (int) (16 * MIB);
        private int maxConnections = 32_768;
        private Path sharedMemoryDirectory = Path.of("/dev/shm");
        private int rdmaTypeOfService;
        private AllowList allowList = AllowList.EVERYONE;
        private List<String> allowedRanges = List.of();
        private @Nullable Supplier<SSLContext> tls;
        private @Nullable BiPredicate<InetAddress, List<X509Certificate>> peerFilter;

        private @Nullable String name;

        private Builder() {}

        /**
         * Applies the {@code rds4j.*} system properties and the {@code RDS4J_*} environment variables, as the shared node
         * does. A property wins over a variable. Both win over earlier calls, and later calls win over both.
         */
        public Builder systemSettings() {
            return systemSettings(System.getProperties(), System.getenv());
        }

        synchronized Builder systemSettings(Properties properties, Map<String, String> variables) {
            sources.putAll(new SystemSettings(properties, variables).applyTo(this));
            return this;
        }

        /**
         * What people call the node, in {@code rds info} and at its peers. It need not be unique, and proves nothing.
         * The default is the host's name and the process id, as in {@code web-1:4711}.
         *
         * @param name printable text of 1 to 255 bytes in UTF-8
         */
        public synchronized Builder name(String name) {
            this.name = NodeNames.check(name);
            return given("name");
        }

        /** What carries the links. The default is {@link Transport#AUTO}. */
        public synchronized Builder transport(Transport transport) {
            this.transport = requireNonNull(transport, "transport");
            return given("transport");
        }

        /**
         * How long a destination may neither acknowledge nor pause us before its backlog is reported. The default is
         * 30 s.
         */
        public synchronized Builder deliveryTimeout(Duration timeout) {
            deliveryTimeoutNanos = Durations.toPeriodNanos(timeout, "deliveryTimeout");
            return given("deliveryTimeout");
        }

        /** How long a link with a backlog may be silent before it is replaced. The default is 5 s. */
        public synchronized Builder silenceTimeout(Duration timeout) {
            silenceTimeoutNanos = Durations.toPeriodNanos(timeout, "silenceTimeout");
            return given("silenceTimeout");
        }

        /** How long the set-up of a link may take. The default is 10 s. */
        public synchronized Builder handshakeTimeout(Duration timeout) {
            handshakeTimeoutNanos = Durations.toPeriodNanos(timeout, "handshakeTimeout");
            return given("handshakeTimeout");
        }

        /** How long a close, or the JVM's exit, waits for what has been sent. The default is 5 s. */
        public synchronized Builder linger(Duration linger) {
            lingerNanos = Durations.toNanos(linger, "linger");
            return given("linger");
        }

        /** What each new socket starts with: see {@link RdsSocket#setSendTimeout}. The default is zero, for none. */
        public synchronized Builder sendTimeout(Duration timeout) {
            sendTimeoutNanos = Durations.toTimeoutNanos(timeout, "sendTimeout");
            return given("sendTimeout");
        }

        /** Whether waiting callers spin instead of sleeping, at the cost of a core each. The default is false. */
        public synchronized Builder busyPoll(boolean busyPoll) {
            this.busyPoll = busyPoll;
            return given("busyPoll");
        }

        /**
         * The memory for datagrams, half for sending and half for receiving. The default is 256 MiB. It is raised to
         * 1 MiB, and lowered to half of the JVM's direct memory.
         */
        public synchronized Builder bufferBytes(long bytes) {
            bufferBytes = Math.max(MIB, requireAtLeast(1, bytes, "bufferBytes"));
            return given("bufferBytes");
        }

        /**
         * The largest datagram to send or receive. The default is 16 MiB, and the least 16 KiB. It is lowered to the
         * largest power of two within a quarter of the {@linkplain #bufferBytes buffers}, and to 1 MiB on the Linux
         * transports.
         */
        public synchronized Builder maxDatagramBytes(int bytes) {
            maxDatagramBytes = (int) requireAtLeast(Packing.ALONE_BYTES, bytes, "maxDatagramBytes");
            return given("maxDatagramBytes");
        }

        /** How many connections to other nodes there may be. The default is 32,768. */
        public synchronized Builder maxConnections(int connections) {
            maxConnections = (int) requireAtLeast(1, connections, "maxConnections");
            return given("maxConnections");
        }

        /**
         * The type-of-service byte of the IP packets on RDMA links, which is four times the DSCP. Lossless RoCE networks
         * sort traffic by it. It is from 0 to 255, and the default is 0.
         */
        public synchronized Builder rdmaTypeOfService(int typeOfService) {
            if (typeOfService < 0 || typeOfService > 255) {
                throw new IllegalArgumentException(
                        "rdmaTypeOfService is " + typeOfService + ": it must be from 0 to 255");
            }
            rdmaTypeOfService = typeOfService;
            return given("rdmaTypeOfService");
        }

        /** Where the files of {@link Transport#SHARED_MEMORY} are made. The default is {@code /dev/shm}. */
        public synchronized Builder sharedMemoryDirectory(Path directory) {
            sharedMemoryDirectory = requireNonNull(directory, "directory");
            return given("sharedMemoryDirectory");
        }

        /**
         * Puts every link under mutual TLS 1.3, and so on TCP. The supplier is asked at each handshake, on a thread
         * that does no I/O: to rotate a certificate, have it return a new context and call {@link RdsNode#resetLinks}.
         * The default is plain text. The {@code rds4j.tls.*} {@linkplain #systemSettings system settings} do the same
         * with PEM files or key stores.
         */
        public synchronized Builder tls(Supplier<SSLContext> contexts) {
            tls = requireNonNull(contexts, "contexts");
            return given("tls");
        }

        /**
         * The only addresses to accept or dial, as CIDR ranges such as {@code 10.0.0.0/8} or as single addresses. The
         * property separates them with commas. The default is every address.
         */
        public synchronized Builder allowList(String... ranges) {
            allowList = AllowList.of(List.of(ranges));
            allowedRanges = List.of(ranges);
            return given("allowList");
        }

        /**
         * Asked at each handshake, dialled or accepted, once the peer has passed the allow list and TLS. False or an
         * exception refuses the peer. Calls may overlap, and one that blocks holds up no established link.
         */
        public synchronized Builder peerFilter(Predicate<? super PeerIdentity> filter) {
            requireNonNull(filter, "filter");
            peerFilter = (address, certificates) -> filter.test(new FilteredPeer(address, certificates));
            return given("peerFilter");
        }

        /**
         * Starts the node. If a named transport lacks something, binding a socket says what. It logs a warning if the
         * system settings ask for TLS or an allow list that the node does not have.
         *
         * @throws IllegalArgumentException if the transport cannot have the TLS or the peer filter that was set
         * @throws UncheckedIOException if the process is out of descriptors
         */
        public synchronized RdsNode build() {
            long buffers = Math.min(bufferBytes, DirectMemory.limitBytes() / 2);
            long largestChunk = Long.highestOneBit(Math.min(buffers / 4, Integer.MAX_VALUE));
            TransportKind kind = TransportKind.valueOf(transport.name());
            boolean linux = kind.isLinux();
            int largestDatagram =
                    linux ? Math.min(maxDatagramBytes, LinuxDialect.MAX_DATAGRAM_BYTES) : maxDatagramBytes;
            Limits limits = new Limits(
                    deliveryTimeoutNanos,
                    silenceTimeoutNanos,
                    handshakeTimeoutNanos,
                    buffers,
                    (int) Math.min(largestDatagram, largestChunk),
                    maxConnections,
                    !linux);
            Security security = new Security(allowList, tls, peerFilter);
            Settings settings = new Settings(
                    limits,
                    kind,
                    busyPoll,
                    sharedMemoryDirectory,
                    security,
                    name != null ? name : NodeNames.ofThisProcess(),
                    rdmaTypeOfService);
            SystemSettings.warnIfUnprotected(tls != null, !allowedRanges.isEmpty());
            NodeDescription description =
                    new NodeDescription(settings, lingerNanos, sendTimeoutNanos, allowedRanges, sources);
            return new RdsNode(
                    OpenNode.start(settings, lingerNanos, sendTimeoutNanos, new PublicErrors()), description);
        }

        private Builder given(String setting) {
            sources.put(setting, "builder");
            return this;
        }

        private static long requireAtLeast(long least, long value, String name) {
            if (value < least) {
                throw new IllegalArgumentException(name + " is " + value + ": it must be " + least + " or more");
            }
            return value;
        }
    }
}
