package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.remote.Operation;
import io.rds4j.transport.internal.remote.Right;
import io.rds4j.transport.internal.wire.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An owner, and a peer whose frames are written by hand after docs/remote-memory.md. */
class RemoteMemoryStoriesTest {
    private static final int READ = 1;
    private static final int WRITE = 2;
    private static final int ADD = 3;
    private static final int REPLY = 16;

    private final World world = new World(1, new Coverage());
    private final SimSocket peer = start(1).bind(1);
    private final SimSocket owner = start(2).bind(1);
    private final ByteBuffer memory = ByteBuffer.allocate(8192);
    private final List<String> replies = new ArrayList<>();

    @Test
    void theFramesAreAsDocumented() {
        UUID key = grant(false);

        send(List.of(
                request(WRITE, key, 8, 4, 0, 2, new byte[] {1, 2}),
                request(WRITE, key, 8, 4, 2, 2, new byte[] {3, 4}),
                request(READ, key, 9, 3, 0, 3, new byte[0]),
                request(ADD, key, 0, 8, 0, 8, operands(5)),
                request(ADD, key, 0, 8, 0, 8, operands(0)),
                request(READ, key, 8190, 3, 0, 1, new byte[0])));

        assertThat(replies)
                .containsExactly(
                        "1000000000000000" + "0000000000000002",
                        "1000000000000000" + "0000000000000003" + "020304",
                        "1000000000000000" + "0000000000000004" + "0000000000000000",
                        "1000000000000000" + "0000000000000005" + "0000000000000005",
                        "1003000000000000" + "0000000000000006");
    }

    @Test
    void aGrantForOneUseTakesEachPieceOnce() {
        UUID key = grant(true);

        send(List.of(
                request(WRITE, key, 0, 2, 0, 1, new byte[] {1}),
                request(WRITE, key, 0, 2, 0, 1, new byte[] {9}),
                request(WRITE, key, 0, 2, 1, 1, new byte[] {2}),
                request(WRITE, key, 0, 2, 1, 1, new byte[] {9})));

        assertThat(memory.getShort(0)).isEqualTo((short) 0x0102);
        assertThat(world.coverage().counters().get(Counter.MEMORY_REQUESTS_REFUSED))
                .isEqualTo(2);
    }

    @Test
    void operationsGoOnWhileStalledDestinationsHoldAllTheBuffersOfBothEnds() {
        List<Budget.Account> hoards = new ArrayList<>();
        for (SimSocket socket : List.of(peer, owner)) {
            Budget budget = socket.node().engine().sendBudget();
            for (Budget.Account hoard = budget.newAccount(); hoard.tryCharge(1024); hoard = budget.newAccount()) {
                hoards.add(hoard);
            }
        }
        memory.putLong(8, 42);
        ByteBuffer copy = ByteBuffer.allocate(memory.capacity());
        List<String> outcomes = new ArrayList<>();
        Operation read = Operation.read(grant(false), 0, List.of(copy.duplicate()), new Operation.Listener() {
            @Override
            public void onSuccess(long old) {
                outcomes.add("done");
            }

            @Override
            public void onFailure(Operation.Failure failure, String detail) {
                outcomes.add(detail);
            }
        });

        peer.node().call(() -> peer.node().memory().start(peer.endpoint(), owner.address(), read));
        world.clock().runFor(10 * SECONDS);

        assertThat(outcomes).containsExactly("done");
        assertThat(copy).isEqualTo(memory);
        hoards.forEach(hoard -> hoard.refund(1024));
        world.finish();
    }

    @ParameterizedTest
    @MethodSource
    void aMalformedFrameCostsThePeerItsLinkAndNothingElse(Function<UUID, List<byte[]>> frames) {
        send(frames.apply(grant(false)));
        peer.node().call(() -> peer.send(owner.address(), 100, owner));
        world.finish();

        assertThat(world.coverage().counters().get(Counter.PROTOCOL_ERRORS)).isOne();
        assertThat(memory).isEqualTo(ByteBuffer.allocate(memory.capacity()));
        assertThat(peer.journals().get(0).entries()).singleElement().matches(Journal.Entry::isAcknowledged);
    }

    static Stream<Named<Function<UUID, List<byte[]>>>> aMalformedFrameCostsThePeerItsLinkAndNothingElse() {
        byte[] two = {1, 1};
        return Stream.of(
                one("no prefix", key -> new byte[15]),
                one("an unknown type", key -> request(9, key, 0, 2, 0, 2, two)),
                one("half a request", key -> Arrays.copyOf(request(READ, key, 0, 2, 0, 2, two), 40)),
                one("too few bytes", key -> request(WRITE, key, 0, 3, 0, 3, two)),
                one("a piece past its operation", key -> request(WRITE, key, 0, 2, 1, 2, two)),
                one("a piece before its operation", key -> request(WRITE, key, 8, 2, -1, 2, two)),
                one("a position that overflows", key -> request(WRITE, key, 0, 2, Long.MAX_VALUE, 2, two)),
                one("a read that fits no frame", key -> request(READ, key, 0, 1 << 20, 0, 1 << 20, new byte[0])),
                one("an atomic of one byte", key -> request(ADD, key, 0, 1, 0, 1, operands(1))),
                one("a reply to nothing", key -> request(REPLY, key, 0, 0, 0, 0, two)),
                named(
                        "more requests than the window",
                        key -> Collections.nCopies(1_000, request(READ, key, 0, 8_000, 0, 8_000, new byte[0]))));
    }

    private static Named<Function<UUID, List<byte[]>>> one(String name, Function<UUID, byte[]> frame) {
        return named(name, key -> List.of(frame.apply(key)));
    }

    private static byte[] request(
            int type, UUID key, long offset, long length, long position, long pieceBytes, byte[] body) {
        return ByteBuffer.allocate(64 + body.length)
                .putLong((long) type << 56)
                .putLong(1)
                .putLong(key.getMostSignificantBits())
                .putLong(key.getLeastSignificantBits())
                .putLong(offset)
                .putLong(length)
                .putLong(position)
                .putLong(pieceBytes)
                .put(body)
                .array();
    }

    private static byte[] operands(long addend) {
        return ByteBuffer.allocate(32).putLong(addend).array();
    }

    private SimNode start(int machine) {
        return world.start(
                Machine.reachable(machine), new Limits(3 * SECONDS, SECONDS, SECONDS, 1 << 20, 64_000, 100, true));
    }

    private UUID grant(boolean once) {
        return owner.node().memory().newRegion(memory).grant(0, memory.capacity(), EnumSet.allOf(Right.class), once);
    }

    private void send(List<byte[]> frames) {
        Engine engine = peer.node().engine();
        Flow flow = peer.endpoint().flowTo(owner.address());
        Script script = new Script(engine, new ArrayDeque<>(frames));
        engine.setSidebands((connection, link) -> script);
        peer.node().call(() -> flow.setRider(script));
        world.clock().runFor(SECONDS);
        peer.node().call(() -> flow.setRider(null));
    }

    /** Sends its frames on the first link, whatever the replies say. */
    private final class Script implements Sideband, Sideband.Client {
        private final Engine engine;
        private final ArrayDeque<byte[]> unsent;

        Script(Engine engine, ArrayDeque<byte[]> unsent) {
            this.engine = engine;
            this.unsent = unsent;
        }

        @Override
        public boolean hasOutgoing() {
            return !unsent.isEmpty();
        }

        @Override
        public boolean next(OutgoingFrame frame) {
            byte[] payload = unsent.poll();
            if (payload != null) {
                Chunk chunk = engine.pool().acquire(payload.length, null);
                chunk.write(0, payload, 0, payload.length);
                frame.begin(chunk, payload.length).kind(Kind.MEMORY);
                chunk.release();
            }
            return payload != null;
        }

        @Override
        public void onFrame(DirectBuffer payload, int offset, int length) {
            byte[] bytes = new byte[length];
            payload.getBytes(offset, bytes);
            replies.add(HexFormat.of().formatHex(bytes));
        }

        @Override
        public void onLinkLost(String reason) {
            unsent.clear();
        }

        @Override
        public void onReachable(Sideband sideband) {}

        @Override
        public void onGivenUp(Failure failure) {
            throw new AssertionError("the owner was not reached: " + failure);
        }
    }
}
