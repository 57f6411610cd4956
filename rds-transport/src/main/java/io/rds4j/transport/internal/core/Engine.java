package io.rds4j.transport.internal.core;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.queue.Line;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Signals;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.agrona.collections.Int2IntHashMap;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One node's protocol state. Its host advances the time, and then calls {@link #poll}, {@link #runTimers} and {@link
 * #flush} as it sees fit, one thread at a time.
 */
public final class Engine {
    /** How long a quiet link is still polled, if that is cheap, while another is busier. */
    private static final long WARM_NANOS = 1_000_000;

    private static final int MAX_SOCKET_ID = 0xFFFF;
    private static final long GROWTH_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final UUID nodeId;
    private final NodeProfile profile;
    private final Limits limits;
    private final Host host;
    private final Counters counters;
    private final RandomGenerator random;
    private final Timers timers = new Timers();
    private final BufferPool<Message> pool;
    private final Budget sendBudget;
    private final Budget receiveBudget;
    private final Routes routes;
    private final Piece.Pool pieces = new Piece.Pool();
    private final LossCounts undelivered = new LossCounts();
    private final Int2IntHashMap lastSocketIdByPort = new Int2IntHashMap(0);

    private final Timers.Timer trimTimer;
    private final Signals signals = new Signals();
    private final Int2ObjectHashMap<List<Endpoint>> endpointsByPort = new Int2ObjectHashMap<>();
    private final Map<UUID, List<Connection>> connectionsByNode = new LinkedHashMap<>();
    private final List<Connection> polled = new ArrayList<>();
    private final Line<Connection> transmitting = new Line<>();
    private final Waiters quietWaiters = new Waiters();
    private @Nullable Connection busiest;
    private Sideband.@Nullable Factory sidebands;
    private int connectionCount;
    private int linkCount;
    private boolean exiting;
    private boolean shuttingDown;

    /** Tokens come from {@code random}, so outside a simulation it must be a secure one. */
    public Engine(NodeProfile profile, Limits limits, Host host, Counters counters, RandomGenerator random) {
        this.profile = profile;
        this.limits = limits;
        this.host = host;
        this.counters = counters;
        this.random = random;
        nodeId = new UUID(random.nextLong(), random.nextLong());
        pool = new BufferPool<>(limits.bufferBytes(), Message::new);
        sendBudget = new Budget(limits.bufferBytes() / 2);
        receiveBudget = new Budget(limits.bufferBytes() / 2);
        routes = new Routes(this);
        Timers.Timer growthTimer = timers.newTimer(pool::allowGrowth);
        Signal exhausted = newSignal(() -> {
            host.log(Level.WARNING, "Out of direct memory, so traffic waits: raise -XX:MaxDirectMemorySize");
            growthTimer.armWithin(GROWTH_PAUSE_NANOS);
        });
        pool.onExhausted(() -> {
            exhausted.raise();
            host.wake();
        });
        trimTimer = timers.newTimer(this::trimPool);
        trimTimer.armWithin(Limits.IDLE_NANOS);
    }

    public UUID nodeId() {
        return nodeId;
    }

    public NodeProfile profile() {
        return profile;
    }

    public Limits limits() {
        return limits;
    }

    public Host host() {
        return host;
    }

    public Counters counters() {
        return counters;
    }

    /** Of all its flows, also those that have ended. */
    public LossCounts undelivered() {
        return undelivered;
    }

    public Timers timers() {
        return timers;
    }

    public BufferPool<Message> pool() {
        return pool;
    }

    public Budget sendBudget() {
        return sendBudget;
    }

    public Budget receiveBudget() {
        return receiveBudget;
    }

    /** What this node says of itself in a handshake, given what its host can carry. */
    public HandshakeMessage.Terms terms(int depth, int frameBytes, int fabrics) {
        long heartbeatMillis = Math.min(TimeUnit.NANOSECONDS.toMillis(limits.heartbeatNanos()), Integer.MAX_VALUE);
        return new HandshakeMessage.Terms(nodeId, depth, frameBytes, (int) heartbeatMillis, fabrics);
    }

    /** Comes before the first link. Without it, a frame for a sideband is a protocol error. */
    public void setSidebands(Sideband.Factory factory) {
        sidebands = factory;
    }

    /** A signal that runs {@code action} in the engine. */
    public Signal newSignal(Runnable action) {
        return signals.newSignal(action);
    }

    /** Opens a socket. The host has made sure that the address is free. */
    public Endpoint bind(InetSocketAddress address, Endpoint.Observer observer) {
        assert isOwned();
        int port = address.getPort();
        int socketId = lastSocketIdByPort.get(port) % MAX_SOCKET_ID + 1;
        lastSocketIdByPort.put(port, socketId);
        Endpoint endpoint = new Endpoint(this, address, socketId, observer);
        if (port != Endpoint.PING_PORT) {
            announcePort(port); // The news is read when it is sent.
            List<Endpoint> siblings = new ArrayList<>(endpointsByPort.getOrDefault(port, List.of()));
            siblings.add(endpoint);
            endpointsByPort.put(port, siblings);
        }
        return endpoint;
    }

    /** The open socket that a datagram for {@code localIp} and {@code port} belongs to. */
    public @Nullable Endpoint endpointAt(InetAddress localIp, int port) {
        List<Endpoint> endpoints = endpointsByPort.get(port);
        for (int i = 0; endpoints != null && i < endpoints.size(); i++) {
            InetAddress boundIp = endpoints.get(i).boundIp();
            if (boundIp == null || boundIp.equals(localIp)) {
                return endpoints.get(i);
            }
        }
        return null;
    }

    /** A copy of the open sockets. */
    public List<Endpoint> endpoints() {
        return endpointsByPort.values().stream().flatMap(List::stream).toList();
    }

    /** A copy of the connections. */
    public List<Connection> connections() {
        return connectionsByNode.values().stream().flatMap(List::stream).toList();
    }

    /** Makes room for a further connection if it must. Returns why there can be none just now, or null if there can. */
    public @Nullable String obstacleToNewConnection() {
        if (shuttingDown) {
            return "the node is closing";
        }
        if (connectionCount >= limits.maxConnections()) {
            connections().stream().filter(Connection::isDormant).findFirst().ifPresent(Connection::shutDown);
        }
        return connectionCount < limits.maxConnections()
                ? null
                : "the node has its " + limits.maxConnections() + " connections: raise maxConnections";
    }

    /** Registers a new connection, which removes itself when it ends. */
    public void add(Connection connection) {
        connectionsByNode
                .computeIfAbsent(connection.peer().node(), node -> new ArrayList<>(1))
                .add(connection);
        connectionCount++;
        counters.increment(Counter.CONNECTIONS_OPENED);
    }

    /** Whether a signal is waiting. Any thread may call this. */
    public boolean hasSignals() {
        return !signals.isEmpty();
    }

    /** Whether some link is not being polled, so that only its fabric's wake-up would reveal what it has. */
    public boolean hasArmedLinks() {
        return polled.size() < linkCount || polled.isEmpty();
    }

    /** Whether the busiest link is being polled without system calls, so that one would be a noticeable pause. */
    public boolean isPollingCheaply() {
        return busiest != null && busiest.polled && busiest.pollsCheaply();
    }

    /** Whether some link is being polled, so that its fabric need not wake anyone. */
    public boolean hasPolledLinks() {
        return !polled.isEmpty();
    }

    /** Polls the links that are ready or were lately, and tells whether anything had happened. */
    public boolean poll() {
        assert isOwned();
        boolean happened = false;
        for (int i = 0; i < polled.size(); i++) {
            Connection connection = polled.get(i);
            if (connection.poll()) {
                happened = true;
                busiest = connection;
            }
        }
        armLinks(false);
        return happened;
    }

    /** Prepares to sleep: returns true if every link will wake the host, and false if there is more to do first. */
    public boolean arm() {
        armLinks(true);
        return polled.isEmpty() && transmitting.isEmpty();
    }

    public void runTimers() {
        assert isOwned();
        timers.runDue();
    }

    /** Acts on the signals raised so far, and transmits what is ready. */
    public void flush() {
        assert isOwned();
        signals.run();
        for (Connection connection; (connection = transmitting.poll()) != null; ) {
            try {
                connection.transmit();
            } finally {
                connection.transmitting = false;
            }
        }
    }

    /** The process may end at any moment now, so no ack waits any more. */
    public void beginExit() {
        exiting = true;
        connections().forEach(Connection::acknowledgeNow);
    }

    /** Says goodbye to every peer, and wakes {@code then} once no connection is left. */
    public void shutDown(Runnable then) {
        shuttingDown = true;
        trimTimer.cancel();
        quietWaiters.add(then);
        connections().forEach(Connection::shutDown);
        wakeIfQuiet();
    }

    public RandomGenerator random() {
        return random;
    }

    public Sideband.@Nullable Factory sidebands() {
        return sidebands;
    }

    public Routes routes() {
        return routes;
    }

    /** Whether the process may end at any moment. */
    public boolean isExiting() {
        return exiting;
    }

    /** Whether the calling thread may touch the engine. Its ways in assert this. */
    boolean isOwned() {
        return host.isEngineThread();
    }

    Piece.Pool pieces() {
        return pieces;
    }

    public List<Connection> connectionsTo(UUID node) {
        return connectionsByNode.getOrDefault(node, List.of());
    }

    /** Can be done again after a throw. */
    void remove(Connection connection) {
        for (Endpoint endpoint : endpoints()) {
            endpoint.intake().forget(connection);
        }
        List<Connection> siblings = connectionsByNode.get(connection.peer().node());
        if (siblings != null && siblings.remove(connection)) {
            if (siblings.isEmpty()) {
                connectionsByNode.remove(connection.peer().node());
            }
            connectionCount--;
            counters.increment(Counter.CONNECTIONS_CLOSED);
            wakeIfQuiet();
        }
    }

    void unbind(Endpoint endpoint) {
        int port = endpoint.address().getPort();
        announcePort(port);
        List<Endpoint> siblings = endpointsByPort.get(port);
        if (siblings != null && siblings.remove(endpoint) && siblings.isEmpty()) {
            endpointsByPort.remove(port);
        }
    }

    void onPortClosed(int port) {
        connections().forEach(connection -> connection.onPortClosed(port));
    }

    void countLink(boolean up) {
        linkCount += up ? 1 : -1;
    }

    void startPolling(Connection connection) {
        assert isOwned();
        if (!connection.polled) {
            polled.add(connection);
            connection.polled = true;
        }
    }

    void scheduleTransmit(Connection connection) {
        assert isOwned();
        if (!connection.transmitting) {
            transmitting.add(connection);
            connection.transmitting = true;
        }
    }

    /** The busiest link stays polled, as asking it directly is quicker than asking the selector first. */
    private void armLinks(boolean all) {
        for (int i = polled.size() - 1; i >= 0; i--) {
            Connection connection = polled.get(i);
            if ((all || !isWorthPolling(connection)) && connection.arm()) {
                connection.polled = false;
                polled.set(i, polled.get(polled.size() - 1));
                polled.remove(polled.size() - 1);
            }
        }
    }

    private boolean isWorthPolling(Connection connection) {
        return connection == busiest
                ? connection.isUp()
                : connection.pollsCheaply() && timers.nowNanos() - connection.heardNanos() < WARM_NANOS;
    }

    private void announcePort(int port) {
        for (List<Connection> siblings : connectionsByNode.values()) {
            for (int i = 0; i < siblings.size(); i++) {
                siblings.get(i).onPortChanged(port);
            }
        }
    }

    private void wakeIfQuiet() {
        if (connectionCount == 0) {
            quietWaiters.wakeAll();
        }
    }

    private void trimPool() {
        pool.trimWithoutBlocking();
        trimTimer.armWithin(Limits.IDLE_NANOS);
    }
}
