package io.rds4j.transport.internal.remote;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.wire.Cookie;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One node's remote memory, in both roles. */
public final class Memory {
    static final String NO_ATOMICS = "transport LINUX_RDMA has no atomics";

    final RegionIndex regions = new RegionIndex(this);

    private final Engine engine;
    private final RandomGenerator random;
    private final boolean atomicsOnAdapter;
    private final Map<UUID, Grant> grants = new HashMap<>();
    private final Budget reserve;
    private final Cookies cookies;
    private final UsedKeys usedKeys = new UsedKeys();

    /** Only if keys travel as cookies: the random word that all of ours start with, by which they are recognised. */
    private final OptionalLong mark;

    private Memory(Engine engine, RandomGenerator random, boolean atomicsOnAdapter, OptionalLong mark) {
        this.mark = mark;
        reserve = new Budget(
                Math.max(4L * QueuePair.MAX_FRAME_BYTES, engine.limits().bufferBytes() / 16));
        cookies = new Cookies(this, engine.host());
        this.engine = engine;
        this.random = random;
        this.atomicsOnAdapter = atomicsOnAdapter;
    }

    /**
     * Has the engine's links carry remote memory.
     *
     * @param random makes the keys, so outside a simulation it must be a secure one
     * @param atomicsOnAdapter whether every link is on RDMA. An adapter's atomics are not atomic with the CPU's, so one of
     *     the two must do them all
     */
    public static Memory serve(Engine engine, RandomGenerator random, boolean atomicsOnAdapter) {
        Memory memory = new Memory(engine, random, atomicsOnAdapter, OptionalLong.empty());
        engine.setSidebands((connection, link) -> {
            QueuePair queuePair = ((RingLink) link).queuePair();
            return new Session(memory, connection, queuePair.frameBytes() - Request.BYTES, queuePair.adapter());
        });
        return memory;
    }

    /** For Linux's dialect, in which keys travel as cookies and adapters do all the rest. */
    public static Memory withCookies(Engine engine, RandomGenerator random) {
        return new Memory(engine, random, false, OptionalLong.of(random.nextLong()));
    }

    /** Any thread may call this. */
    public boolean usesCookies() {
        return mark.isPresent();
    }

    public Cookies cookies() {
        return cookies;
    }

    public UsedKeys usedKeys() {
        return usedKeys;
    }

    /** The sideband of a link on which operations can use only an adapter. Without one, they wait in vain. */
    public Sideband openWithoutFrames(Connection connection, @Nullable Adapter adapter) {
        return new Session(this, connection, 0, adapter);
    }

    /** A region over a direct buffer that starts at a multiple of 8, and that only the collector frees. */
    public Region newRegion(ByteBuffer bytes) {
        Region region = new Region(this, bytes);
        regions.add(region);
        return region;
    }

    /** Queues an operation behind the endpoint's earlier ones for that owner. The endpoint must not be closed. */
    public void start(Endpoint endpoint, InetSocketAddress owner, Operation operation) {
        engine.counters().increment(Counter.MEMORY_OPERATIONS_STARTED);
        String obstacle = usesCookies() ? obstacleToCookie(operation, owner) : null;
        if (obstacle != null) {
            operation.refuse(obstacle);
            return;
        }
        Flow flow = endpoint.flowTo(owner);
        (flow.rider() instanceof Lane lane ? lane : new Lane(flow, engine.counters())).add(operation);
    }

    Engine engine() {
        return engine;
    }

    /** Lends links a frame each while stalled destinations fill the node's budget, which may outlast a peer's wait. */
    Budget reserve() {
        return reserve;
    }

    /** Whether the atomics that peers send over a link with this adapter are its work, and never the CPU's. */
    boolean hasAtomicsOn(@Nullable Adapter adapter) {
        return atomicsOnAdapter && adapter != null && adapter.hasAtomics();
    }

    UUID newKey() {
        return new UUID(mark.orElseGet(random::nextLong), random.nextLong());
    }

    boolean isMark(long word) {
        return mark.isPresent() && mark.getAsLong() == word;
    }

    void add(Grant grant) {
        grants.put(grant.key, grant);
    }

    void remove(Grant grant) {
        grants.remove(grant.key);
    }

    @Nullable
    Grant find(UUID key) {
        return grants.get(key);
    }

    /** What can be refused here spares the link, which the owner's adapter would end. */
    private static @Nullable String obstacleToCookie(Operation operation, InetSocketAddress owner) {
        Cookie cookie = Keys.cookieIn(operation.key, owner.getAddress());
        if (operation.right == Right.ATOMIC) {
            return NO_ATOMICS;
        } else if (cookie == null) {
            return "on LINUX_RDMA a key must come from its owner, at another address, as the last bytes of a datagram";
        } else if (cookie.equals(Cookie.NONE)) {
            return "the grant was over or empty when its key was sent, or the owner could not pin it: see its log";
        }
        return Lease.assumedFor(cookie).covers(operation) ? null : Status.OUT_OF_RANGE.detail;
    }
}
