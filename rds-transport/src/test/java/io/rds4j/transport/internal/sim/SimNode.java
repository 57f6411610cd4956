package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.NodeProfile;
import io.rds4j.transport.internal.core.Stalls;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.dialect.rds4j.LinkSetups;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.security.AllowList;
import io.rds4j.transport.internal.security.Gate;
import io.rds4j.transport.internal.security.Security;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/** One process: a shipping engine, and the host that a node's loop would be. A restart is another of these. */
final class SimNode implements Host {
    private static final long GRACE_NANOS = SECONDS;
    private static final int MAX_CHECKED_FLOWS = 100;

    private final World world;
    private final String name;
    private final Machine machine;
    private final Engine engine;
    private final Memory memory;
    private final SimFabrics fabrics;
    private final LinkSetups setups;
    private final long originNanos;
    private final int wakeUpNanos;
    private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    private final List<SimStream> streams = new ArrayList<>();
    private final List<SimSocket> sockets = new ArrayList<>();
    private int peakStreams;
    private final Map<Integer, Long> postedNanosByPorts = new HashMap<>();
    private long peakAsideBytes;

    private int wokenThreads;
    private boolean waking;
    private long alarmNanos = Timers.NEVER;
    private long pausedUntilNanos;
    private State state = State.RUNNING;

    private enum State {
        RUNNING,
        /** Its sockets linger, and then it says goodbye. */
        CLOSING,
        GONE
    }

    SimNode(World world, String name, Machine machine, Limits limits, int version) {
        this.world = world;
        this.name = name;
        this.machine = machine;
        Dice dice = world.dice();
        world.note("node of version " + version, name);
        engine = new Engine(
                new NodeProfile(name, machine.ips().hashCode(), version),
                limits,
                this,
                world.coverage().counters(),
                dice.split());
        memory = Memory.serve(engine, dice.split(), false);
        fabrics = new SimFabrics(world, this);
        Security security = new Security(AllowList.EVERYONE, null, dice.oneIn(4) ? (ip, certificates) -> true : null);
        Executor workers = job -> world.clock().after(dice.spread(MICROS, MILLIS), job);
        setups = new LinkSetups(engine, fabrics, new Gate(security, workers, workers), this::connect);
        originNanos = world.clock().nowNanos();
        wakeUpNanos = (int) dice.spread(2 * MICROS, world.isOrdinary() ? 50 * MICROS : MILLIS);
    }

    Engine engine() {
        return engine;
    }

    int wireVersion() {
        return engine.profile().newestVersion();
    }

    Memory memory() {
        return memory;
    }

    Machine machine() {
        return machine;
    }

    HandshakeMessage.Terms terms() {
        return fabrics.terms();
    }

    /** The most TCP connections that it has had open at once. */
    int peakStreams() {
        return peakStreams;
    }

    /** Those that are open or lingering. */
    List<SimSocket> sockets() {
        return sockets;
    }

    boolean isRunning() {
        return state == State.RUNNING;
    }

    boolean isClosing() {
        return state == State.CLOSING;
    }

    /** The address must be free. */
    SimSocket bind(InetSocketAddress address) {
        return add(new SimSocket(world, this, address, false));
    }

    /** Binds a socket that other actors leave alone. */
    SimSocket bindApart(int port) {
        return add(new SimSocket(world, this, new InetSocketAddress(Machine.ANY_IP, port), true));
    }

    private SimSocket add(SimSocket socket) {
        sockets.add(socket);
        world.trace(socket + " is bound");
        return socket;
    }

    /** Binds the wildcard address. */
    SimSocket bind(int port) {
        return bind(new InetSocketAddress(Machine.ANY_IP, port));
    }

    /** Runs {@code task} at the start of the node's next turn, if there is one. */
    void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    /** Runs {@code task} in a turn that begins now, as a caller's does. A paused node runs it when it resumes. */
    void call(Runnable task) {
        tasks.add(task);
        takeTurn();
    }

    /** A thread has been woken, and runs {@code task} when it gets a core. The engine does not wait for that. */
    void wakeThread(Runnable task) {
        wokenThreads++;
        world.clock()
                .after(
                        world.dice().spread(MICROS, world.isOrdinary() ? 50 * MICROS : 20 * MILLIS),
                        () -> call(() -> {
                            wokenThreads--;
                            task.run();
                        }));
    }

    /** Transmits, as a caller does in the middle of its work. */
    void flush() {
        world.heap().expose(engine::flush);
    }

    /** Stops the process, as a signal or a long collection would. Its kernel carries on. */
    void pause(long nanos) {
        pausedUntilNanos = Math.max(pausedUntilNanos, world.clock().nowNanos() + nanos);
    }

    void resetLinks() {
        setups.abort("the links were reset");
        engine.connections().forEach(connection -> connection.dropLink("the links were reset"));
    }

    /** Closes the node in the order of {@code RdsNode.close}. */
    void shutDown(long lingerNanos) {
        if (isRunning()) {
            state = State.CLOSING;
            List.copyOf(sockets).forEach(socket -> socket.close(lingerNanos));
            sayGoodbyeIfLingered();
        }
    }

    /** Ends the process without a word. Its kernel closes the streams, unless the machine has gone too. */
    void crash(boolean silently) {
        if (silently) {
            world.network().openStreams().stream()
                    .filter(stream -> stream.node() == this)
                    .forEach(stream -> stream.cut(false, false));
        }
        stop();
    }

    /** Frees the engine, and checks that it gives back all of its memory whatever it was in the middle of. */
    void stop() {
        if (state == State.GONE) {
            return;
        }
        state = State.GONE;
        world.trace(this + " is gone");
        List.copyOf(sockets).forEach(socket -> socket.close(0));
        engine.flush();
        resetLinks();
        engine.timers().advanceTo(engine.timers().nowNanos() + 10 * SECONDS);
        engine.runTimers();
        resetLinks();
        engine.shutDown(() -> {});
        engine.pool().trim();
        World.check(streams.stream().allMatch(SimStream::isClosed), "%s has ended with a stream open", this);
        World.check(heldBytes() == 0, "%s has ended and is still charged %d bytes", this, heldBytes());
        World.check(engine.pool().allocatedBytes() == 0, "%s has ended and still has buffers in use", this);
    }

    /** What the node's two budgets hold. */
    long heldBytes() {
        return engine.sendBudget().usedBytes() + engine.receiveBudget().usedBytes();
    }

    void accept(SimStream stream) {
        execute(() -> {
            streams.add(stream);
            if (!world.heap().expose(() -> setups.accept(stream))) {
                stream.close();
            }
        });
    }

    void onLingered(SimSocket socket) {
        sockets.remove(socket);
        sayGoodbyeIfLingered();
    }

    @Override
    public void dial(Dial dial) {
        world.trace(world.isTracing() ? this + " dials " + dial.address() : null);
        setups.dial(dial);
    }

    @Override
    public void wake() {
        if (!waking && state != State.GONE) {
            waking = true;
            long nanos = world.clock().nowNanos() + world.dice().between(1_000, wakeUpNanos);
            world.clock().at(Math.max(nanos, pausedUntilNanos), () -> {
                waking = false;
                takeTurn();
            });
        }
    }

    @Override
    public void log(Level level, String message) {
        world.trace(world.isTracing() ? this + " logs: " + message : null);
    }

    @Override
    public void onInternalError(Throwable error) {
        if (!(error instanceof SimStream.Bug)) {
            throw new AssertionError(this + " had an internal error", error);
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private SimStream connect(Dial dial) {
        SimStream stream = world.network().connect(this, dial);
        streams.add(stream);
        return stream;
    }

    private void sayGoodbyeIfLingered() {
        if (isClosing() && sockets.isEmpty()) {
            execute(() -> {
                setups.abort("the node is closing");
                engine.shutDown(() -> execute(this::stop));
                world.clock().after(GRACE_NANOS, () -> execute(this::stop));
            });
        }
    }

    private void setAlarm(long nanos) {
        if (nanos < alarmNanos) {
            alarmNanos = nanos;
            world.clock().at(nanos, () -> {
                if (alarmNanos == nanos) {
                    alarmNanos = Timers.NEVER;
                    takeTurn();
                }
            });
        }
    }

    /** In the order of {@code EngineRunner}: arrivals come before timers. The node sleeps only if the engine says it may. */
    private void takeTurn() {
        if (state == State.GONE || world.clock().nowNanos() < pausedUntilNanos) {
            wake();
            return;
        }
        engine.timers().advanceTo(world.clock().nowNanos() - originNanos);
        for (int left = tasks.size(); left > 0; left--) {
            tasks.remove().run();
            if (state == State.GONE) {
                return;
            }
        }
        if (!world.heap().expose(this::pass) || hasWork()) {
            wake();
        } else if (!waking
                && wokenThreads == 0
                && engine.timers().nextDeadlineNanos() - engine.timers().nowNanos() > Limits.MEMORY_RETRY_NANOS) {
            checkForStalls();
        }
        checkMemory();
        long deadlineNanos = engine.timers().nextDeadlineNanos();
        if (deadlineNanos != Timers.NEVER) {
            setAlarm(Math.max(originNanos + deadlineNanos, world.clock().nowNanos() + MICROS));
        }
    }

    private void pass() {
        engine.flush();
        streams.removeIf(SimStream::isClosed);
        peakStreams = Math.max(peakStreams, streams.size());
        streams.forEach(SimStream::dispatch);
        engine.poll();
        engine.runTimers();
        engine.flush();
        if (!engine.arm()) {
            wake();
        }
    }

    private boolean hasWork() {
        boolean found = engine.hasSignals() || !tasks.isEmpty();
        for (SimStream stream : streams) {
            found |= stream.isSelectable();
        }
        return found;
    }

    /** It is about to sleep for long. Crowds are left out, as they would make this most of the work. */
    private void checkForStalls() {
        for (SimSocket socket : sockets) {
            Collection<Flow> flows = socket.endpoint().flows();
            for (Flow flow : flows.size() > MAX_CHECKED_FLOWS ? List.<Flow>of() : flows) {
                String stall = Stalls.findIn(flow);
                if (stall != null) {
                    throw new AssertionError("the flow from " + socket + " to " + flow.target() + " " + stall);
                }
            }
        }
    }

    void onPosted(int fromPort, int toPort) {
        postedNanosByPorts.put(fromPort << 16 | toPort, world.clock().nowNanos());
    }

    /** Whether data has left so lately that its ack may still be on its way. */
    boolean hasJustPosted(int fromPort, int toPort) {
        Long postedNanos = postedNanosByPorts.get(fromPort << 16 | toPort);
        return postedNanos != null && world.clock().nowNanos() - postedNanos < 50 * Clock.MILLIS;
    }

    private void checkMemory() {
        long usedBytes =
                Math.max(engine.sendBudget().usedBytes(), engine.receiveBudget().usedBytes());
        if (usedBytes > engine.limits().bufferBytes() / 2) {
            throw new AssertionError(this + " holds " + usedBytes + " bytes in one direction");
        }
        long asideBytes = engine.receiveBudget().usedBytes();
        for (SimSocket socket : sockets) {
            asideBytes -= socket.endpoint().intake().queuedBytes();
        }
        peakAsideBytes = Math.max(peakAsideBytes, asideBytes);
        sockets.forEach(socket -> socket.checkMemory(peakAsideBytes));
    }
}
