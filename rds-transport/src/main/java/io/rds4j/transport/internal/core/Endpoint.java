package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A bound socket, as the engine sees it: one intake, and one flow for each destination. */
public final class Endpoint {
    public static final int DEFAULT_SEND_LIMIT_BYTES = 2 * 1024 * 1024;
    public static final int DEFAULT_RECEIVE_LIMIT_BYTES = 4 * 1024 * 1024;

    public static final int MAX_WATCHES = 65_536;

    /** The port of the node's own endpoints, which only ping. */
    public static final int PING_PORT = 0;

    /** How many idle flows are kept only because the application or the peer has yet to hear of a loss. */
    private static final int MAX_REMEMBERED_FLOWS = 4096;

    /** Told in the engine's turn, so it must be quick, and must not throw even if the heap is full. */
    public interface Observer {
        /** These datagrams have been given up. The message is lent, unless the observer retains it. */
        void onUndelivered(Message message, Failure failure);

        /** A destination's whole backlog has just been reported, because the delivery timeout passed. */
        void onUnreachable(Failure failure);
    }

    private final Engine engine;
    private final InetSocketAddress address;
    private final @Nullable InetAddress boundIp;
    private final Observer observer;
    private final int socketId;
    private final Intake intake;
    private final Set<PeerWatch> watches = new LinkedHashSet<>();
    private final Map<Target, Flow> flows = new LinkedHashMap<>();
    /** The same flows for senders to look up. The other map keeps their order, and so a simulation repeatable. */
    private final Map<Target, Flow> published = new ConcurrentHashMap<>();

    private final Set<Flow> remembered = new LinkedHashSet<>();
    private final Map<Flow, Long> outlastedLinger = new LinkedHashMap<>();
    private @Nullable Failure forgottenFailure;
    private volatile int sendLimitBytes = DEFAULT_SEND_LIMIT_BYTES;
    private int lingers;

    Endpoint(Engine engine, InetSocketAddress address, int socketId, Observer observer) {
        this.socketId = socketId;
        this.engine = engine;
        this.address = address;
        this.observer = observer;
        boundIp = address.getAddress().isAnyLocalAddress() ? null : address.getAddress();
        intake = new Intake(engine, address.getPort(), DEFAULT_RECEIVE_LIMIT_BYTES);
    }

    /** Any thread may call this. */
    public InetSocketAddress address() {
        return address;
    }

    /** Any thread may call this. */
    public ReceiveQueue inbox() {
        return intake.queue();
    }

    public Intake intake() {
        return intake;
    }

    /** Each flow's budget. Any thread may call this. */
    public int sendLimitBytes() {
        return sendLimitBytes;
    }

    public void setSendLimitBytes(int bytes) {
        assert engine.isOwned();
        sendLimitBytes = bytes;
        for (Flow flow : List.copyOf(flows.values())) {
            flow.setLimitBytes(bytes);
        }
    }

    /** The flow to {@code to}, which is opened if need be. The endpoint must not be closed. */
    public Flow flowTo(Target to) {
        assert engine.isOwned();
        Flow flow = published.get(to);
        if (flow == null) {
            flow = flows.get(to); // It is there already if the heap was full the last time.
            if (flow == null) {
                flow = new Flow(engine, this, engine.routes().destinationOf(to));
                flows.put(to, flow);
            }
            flow.open();
            published.put(to, flow);
        }
        return flow;
    }

    public Flow flowTo(InetSocketAddress to) {
        return flowTo(new Target(to));
    }

    /** Starts to watch {@code peer}, or returns null if it has {@link #MAX_WATCHES}. The endpoint must not be closed. */
    public @Nullable PeerWatch watch(Target peer, PeerWatch.Observer watcher) {
        if (watches.size() == MAX_WATCHES) {
            return null;
        }
        PeerWatch watch = new PeerWatch(engine, this, engine.routes().destinationOf(peer), watcher);
        watches.add(watch);
        watch.destination.followers.add(watch);
        watch.followRoutes();
        return watch;
    }

    /** Any thread may call this. */
    public @Nullable Flow existingFlowTo(Target to) {
        return published.get(to);
    }

    public Collection<Flow> flows() {
        return Collections.unmodifiableCollection(flows.values());
    }

    /** A failure that nobody asked about before its flow had to be forgotten. It is returned once. */
    public @Nullable Failure takeForgottenFailure() {
        Failure failure = forgottenFailure;
        forgottenFailure = null;
        return failure;
    }

    /** Gives what has been sent {@code lingerNanos} to arrive, reports the rest, and then runs {@code then}. */
    public void linger(long lingerNanos, Runnable then) {
        assert engine.isOwned();
        Linger linger = new Linger(then);
        // At exit each send lingers anew, and one dead destination must not cost the whole time again and again.
        outlastedLinger.entrySet().removeIf(entry -> entry.getKey().hasRecoveredSince(entry.getValue()));
        List.copyOf(outlastedLinger.keySet()).forEach(Endpoint::endLinger);
        linger.begin(lingerNanos);
    }

    /** Stops receiving and accepting at once, lingers, and then runs {@code then}. */
    public void close(long lingerNanos, Runnable then) {
        engine.unbind(this);
        intake.close();
        for (PeerWatch watch : List.copyOf(watches)) {
            watch.close();
        }
        for (Flow flow : flows.values()) {
            flow.close();
        }
        linger(lingerNanos, () -> {
            flows.values().forEach(Flow::retire);
            flows.clear();
            published.clear();
            remembered.clear();
            outlastedLinger.clear();
            engine.onPortClosed(address.getPort());
            then.run();
        });
    }

    /** The one local address that its connections must have, or null for any. */
    @Nullable
    InetAddress boundIp() {
        return boundIp;
    }

    /** What tells it from the earlier and later sockets on its port. */
    int socketId() {
        return socketId;
    }

    void forget(PeerWatch watch) {
        watches.remove(watch);
    }

    Observer observer() {
        return observer;
    }

    boolean isLingering() {
        return lingers > 0;
    }

    /** Retires a flow that has long been unused, unless it remembers a loss. */
    void onIdle(Flow flow, boolean remembersLoss) {
        remembered.remove(flow);
        if (!remembersLoss) {
            retire(flow);
            return;
        }
        remembered.add(flow);
        if (remembered.size() > MAX_REMEMBERED_FLOWS) {
            Flow oldest = remembered.iterator().next();
            remembered.remove(oldest);
            retire(oldest);
        }
    }

    private void retire(Flow flow) {
        if (flow.backlog().close(true)) {
            Failure untold = flow.fates().untoldFailure();
            if (untold != null) {
                forgottenFailure = DeliveryWait.graver(forgottenFailure, untold);
            }
            flows.remove(flow.target());
            published.remove(flow.target());
            outlastedLinger.remove(flow);
            flow.retire();
        }
    }

    private static void endLinger(Flow flow) {
        flow.giveUp(Failure.Cause.CLOSED, "the linger time ran out: " + flow.describeHoldUp());
    }

    /** One wait for the flows, which ends when they have settled or the time is up. */
    private final class Linger {
        private final DeliveryWait settlement = new DeliveryWait(flows.values());
        private final Timers.Timer timeUp = engine.timers().newTimer(this::end);
        private final Signal settled = engine.newSignal(this::end);
        private final Runnable then;
        private boolean ended;

        Linger(Runnable then) {
            this.then = then;
        }

        void begin(long lingerNanos) {
            boolean over = settlement.isDone() || lingerNanos == 0;
            timeUp.armWithin(over ? 0 : lingerNanos); // First, so that a full heap cannot keep it from ending.
            lingers++;
            if (over) {
                end();
                return;
            }
            // Through a signal, because the last flow is still in the middle of settling.
            settlement.waiters().add(() -> {
                settled.raise();
                engine.host().wake();
            });
            settlement.unsettled().forEach(Flow::dialNow);
        }

        /** Can be done again after a throw, and so must {@code then}. */
        private void end() {
            if (ended) {
                return;
            }
            settlement.abandon();
            for (Flow late : settlement.unsettled()) {
                outlastedLinger.put(late, engine.timers().nowNanos());
                endLinger(late);
            }
            then.run();
            ended = true;
            timeUp.cancel();
            lingers--;
        }
    }
}
