package io.rds4j.transport.internal.memory;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One node's remote memory, in both roles. */
public final class Memory {
    private final Engine engine;
    private final RandomGenerator random;
    private final boolean atomicsOnAdapter;
    private final Map<UUID, Grant> grants = new HashMap<>();

    private Memory(Engine engine, RandomGenerator random, boolean atomicsOnAdapter) {
        this.engine = engine;
        this.random = random;
        this.atomicsOnAdapter = atomicsOnAdapter;
    }

    /**
     * Has the engine's links carry remote memory.
     *
     * @param random makes the keys, so outside a simulation it must be a secure one
     * @param atomicsOnAdapter whether every link has an adapter. Its atomics are not atomic with the CPU's, so one of
     *     the two must do them all
     */
    public static Memory serve(Engine engine, RandomGenerator random, boolean atomicsOnAdapter) {
        Memory memory = new Memory(engine, random, atomicsOnAdapter);
        engine.setSidebands((connection, link) -> new Session(memory, connection, link));
        return memory;
    }

    /** A region over a direct buffer that starts at a multiple of 8, and that only the collector frees. */
    public Region newRegion(ByteBuffer bytes) {
        return new Region(this, bytes);
    }

    /** Queues an operation behind the endpoint's earlier ones for that owner. The endpoint must not be closed. */
    public void start(Endpoint endpoint, InetSocketAddress owner, Operation operation) {
        engine.counters().increment(Counter.MEMORY_OPERATIONS_STARTED);
        Flow flow = endpoint.flowTo(owner);
        (flow.rider() instanceof Lane lane ? lane : new Lane(flow, engine.counters())).add(operation);
    }

    Engine engine() {
        return engine;
    }

    boolean hasAtomicsOnAdapter() {
        return atomicsOnAdapter;
    }

    UUID newKey() {
        return new UUID(random.nextLong(), random.nextLong());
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
}
