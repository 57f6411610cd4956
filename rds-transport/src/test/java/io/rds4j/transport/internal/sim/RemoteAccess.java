package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.remote.Atomic;
import io.rds4j.transport.internal.remote.Operation;
import io.rds4j.transport.internal.remote.Operation.Failure;
import io.rds4j.transport.internal.remote.Region;
import io.rds4j.transport.internal.remote.Right;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** Uses remote memory, and checks that each outcome tells the truth about the owner's bytes. */
final class RemoteAccess implements Actor {
    private static final int GUARD_BYTES = 8;

    private final World world;
    private final Dice dice;
    private final Weather weather;
    private final Map<SimNode, Tally> tallies = new LinkedHashMap<>();
    private final List<Copy> copies = new ArrayList<>();
    private final List<Outcome> outcomes = new ArrayList<>();
    private final int rarity;

    RemoteAccess(World world, Weather weather) {
        this.world = world;
        this.weather = weather;
        dice = world.dice();
        rarity = dice.oneOf(2, 8, Integer.MAX_VALUE); // Some runs are left to datagrams, and so to idle flows.
    }

    @Override
    public void act() {
        List<SimSocket> sockets = world.openSockets();
        List<SimSocket> owners = new ArrayList<>(sockets);
        owners.removeIf(socket -> socket.node().machine().behindNat());
        if (owners.isEmpty() || !dice.oneIn(rarity)) {
            return;
        }
        SimSocket from = dice.pick(sockets);
        SimSocket owner = dice.pick(owners);
        if (dice.oneIn(2)) {
            tallies.computeIfAbsent(owner.node(), Tally::new).add(from, owner.address());
        } else {
            copies.add(new Copy(from, owner));
        }
    }

    @Override
    public void calmDown() {
        World.check(
                world.clock().runUntil(() -> outcomes.stream().allMatch(Outcome::isOver), 600 * SECONDS),
                "a memory operation never ended");
    }

    @Override
    public void verify() {
        tallies.values().forEach(Tally::verify);
        copies.forEach(Copy::verify);
    }

    /** Starts an operation in the socket's next turn, unless the socket has closed by then. */
    private Outcome start(SimSocket from, InetSocketAddress to, Function<Outcome, Operation> maker) {
        Outcome outcome = new Outcome(from);
        outcomes.add(outcome);
        Operation operation = maker.apply(outcome);
        from.node().execute(() -> {
            if (from.isOpen()) {
                outcome.started = true;
                from.node().memory().start(from.endpoint(), to, operation);
                if (weather == Weather.STORMY && dice.oneIn(40)) {
                    soon(from.node(), () -> operation.cancel("the application gave it up"));
                }
            }
        });
        return outcome;
    }

    private void soon(SimNode node, Runnable task) {
        world.clock().after(dice.spread(MICROS, 20 * MILLIS), () -> node.call(task));
    }

    private List<ByteBuffer> cutUp(ByteBuffer whole) {
        int cut = dice.between(0, whole.capacity());
        return List.of(whole.slice(0, cut), whole.slice(cut, whole.capacity() - cut));
    }

    private final class Outcome implements Operation.Listener {
        final SimSocket socket;
        boolean started;
        boolean succeeded;
        Failure failure;
        long old;

        Outcome(SimSocket socket) {
            this.socket = socket;
        }

        @Override
        public void onSuccess(long oldWord) {
            end("memory operation done");
            succeeded = true;
            old = oldWord;
        }

        @Override
        public void onFailure(Failure how, String detail) {
            end("memory operation " + how);
            World.check(
                    weather != Weather.SLOW_READERS || how == Failure.ACCESS_DENIED,
                    "a memory operation was lost to nothing but slow readers: %s",
                    detail);
            failure = how;
        }

        boolean isOver() {
            return started ? succeeded || failure != null : !socket.isOpen();
        }

        boolean mayHaveActed() {
            return succeeded || failure == Failure.DROPPED;
        }

        private void end(String event) {
            World.check(!succeeded && failure == null, "a memory operation ended twice");
            world.note(event, socket);
        }
    }

    /** One node's word, to which everyone adds 1. */
    private final class Tally {
        final ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder());
        final List<Outcome> adds = new ArrayList<>();
        final UUID key;

        Tally(SimNode node) {
            key = node.memory().newRegion(word).grant(0, Long.BYTES, EnumSet.of(Right.ATOMIC), false);
        }

        void add(SimSocket from, InetSocketAddress to) {
            for (int i = dice.oneOf(1, 3, 50); i > 0; i--) {
                adds.add(start(from, to, outcome -> Operation.atomic(key, 0, new Atomic.Add(1, 0), outcome)));
            }
        }

        void verify() {
            long total = word.getLong(0);
            Set<Long> olds = new HashSet<>();
            for (Outcome add : adds) {
                World.check(!add.succeeded || (add.old < total && olds.add(add.old)), "ticket %d is wrong", add.old);
                World.check(weather != Weather.SLOW_READERS || add.succeeded, "an add was denied");
            }
            long most = adds.stream().filter(Outcome::mayHaveActed).count();
            World.check(total <= most, "the counter is at %d after at most %d adds", total, most);
        }
    }

    /** A write into a fresh region, with a read of it close behind. The grant may be for one use, or be revoked. */
    private final class Copy {
        final int length = dice.oneIn(10) ? dice.between(270_000, 400_000) : (int) dice.spread(1, 40_000);
        final ByteBuffer memory = ByteBuffer.allocate(length + 2 * GUARD_BYTES);
        final ByteBuffer data = ByteBuffer.allocate(length);
        final ByteBuffer readBack = ByteBuffer.allocate(length);
        final boolean once = dice.oneIn(4);
        final Outcome write;
        final Outcome read;
        byte[] atRevocation;

        Copy(SimSocket from, SimSocket owner) {
            dice.split().nextBytes(data.array());
            Region region = owner.node().memory().newRegion(memory);
            UUID key = region.grant(GUARD_BYTES, length, EnumSet.of(Right.READ, Right.WRITE), once);
            write = start(from, owner.address(), outcome -> Operation.write(key, 0, cutUp(data), outcome));
            read = start(from, owner.address(), outcome -> Operation.read(key, 0, cutUp(readBack), outcome));
            if (dice.oneIn(3)) {
                soon(owner.node(), () -> {
                    region.revoke(key);
                    World.check(!region.isReachable(), "a revoked grant lives on");
                    atRevocation = memory.array().clone();
                });
            }
        }

        void verify() {
            ByteBuffer granted = memory.slice(GUARD_BYTES, length);
            boolean revoked = atRevocation != null;
            boolean untouched = granted.equals(ByteBuffer.allocate(length));
            if (revoked && write.failure == Failure.ACCESS_DENIED && !untouched) {
                world.note("write revoked midway", write.socket);
            }
            World.check(memory.getLong(0) == 0 && memory.getLong(GUARD_BYTES + length) == 0, "a write left its grant");
            World.check(!revoked || ByteBuffer.wrap(atRevocation).equals(memory), "a write outlived its grant");
            World.check(!write.succeeded || granted.equals(data), "a write succeeded without its bytes");
            World.check(
                    untouched || write.mayHaveActed() || (revoked && write.failure == Failure.ACCESS_DENIED),
                    "a write that was %s has had an effect",
                    write.failure);
            if (write.succeeded && read.succeeded) {
                World.check(!once, "a grant for one use was used twice");
                World.check(readBack.equals(data), "a read missed the write before it");
            }
            if (weather == Weather.SLOW_READERS && !revoked) {
                World.check(write.succeeded && read.succeeded != once, "a copy was denied");
            }
        }
    }
}
