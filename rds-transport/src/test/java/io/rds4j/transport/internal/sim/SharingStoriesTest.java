package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.remote.Operation;
import io.rds4j.transport.internal.remote.Operation.Failure;
import io.rds4j.transport.internal.remote.Right;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** How a link, a socket and a node's buffers are shared, on ordinary hardware and in virtual time. */
class SharingStoriesTest {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;
    private static final long HUNDRED_MEGABITS = 12_500_000;
    private static final long GIGABIT = 125_000_000;

    private final World world = new World(new Dice(1), new Coverage(), Weather.STORMY, true);
    private final Clock clock = world.clock();
    private int machines;

    enum Bulk {
        SAME_WAY,
        OTHER_WAY,
        REMOTE_WRITES,
        REMOTE_READS
    }

    enum Crowd {
        ABSENT,
        STALLED
    }

    @AfterEach
    void everyFateIsTrueAndAllMemoryComesBack() {
        world.openSockets().forEach(socket -> socket.onArrival(arrival -> {}));
        world.nodes().forEach(SimNode::stop);
        world.ledger().journals().forEach(Journal::verify);
    }

    @ParameterizedTest
    @CsvSource({"32, 1048576, 4", "256, 20000, 5", "40, 1000, 500", "5, 5000000, 3"})
    void anIncastCrossesTheWireOnceAndItsSendersShareTheReader(int senders, int length, int eachOnAverage) {
        SimSocket reader = start().bind(1);
        reader.endpoint().intake().setLimitBytes(length < MIB ? 512 * KIB : 4 * MIB);
        reader.readAt(100 * MIB);
        List<Sender> all = new ArrayList<>();
        for (int i = 0; i < senders; i++) {
            SimSocket from = start().bind(1);
            from.endpoint().setSendLimitBytes(Math.max(64 * KIB, length));
            all.add(send(from, reader, length, 2 * eachOnAverage + 20_000_000 / length));
        }
        clock.runFor(50 * MILLIS); // The first to ask has had the empty socket to itself.
        long startNanos = clock.nowNanos();

        clock.runFor(SECONDS * senders * length * eachOnAverage / (100 * MIB));

        LongSummaryStatistics shares = all.stream()
                .mapToLong(sender -> countRead(sender, Long.MAX_VALUE) - countRead(sender, startNanos))
                .summaryStatistics();
        assertThat(shares.getAverage()).isGreaterThan(0.8 * eachOnAverage);
        assertThat(shares.getMax()).isLessThanOrEqualTo(2 * shares.getMin());
        assertThat(world.network().carriedBytes()).isLessThan(count("bytes_received") * 12 / 10);
    }

    @ParameterizedTest
    @EnumSource
    void aHeartbeatPassesLargeTransfersOnASlowLink(Bulk bulk) {
        SimNode here = start();
        SimNode there = start();
        world.network().throttle(there.machine(), HUNDRED_MEGABITS);
        SimSocket heart = here.bind(1);
        SimSocket echo = there.bind(1);
        List<Long> tripNanos = new ArrayList<>();
        echo.onArrival(arrival -> echo.send(arrival.source(), 100, heart));
        SimSocket near = here.bind(2);
        SimSocket far = there.bind(2);
        send(near, far, 100, 1); // So that its answer takes the same connection.
        world.settle();
        Sender beats = send(heart, echo, 100, 1);
        world.settle();
        heart.onArrival(arrival ->
                tripNanos.add(clock.nowNanos() - beats.journal().entries().get(tripNanos.size() + 1).sentNanos));

        switch (bulk) {
            case SAME_WAY -> send(near, far, 16 * MIB, 2);
            case OTHER_WAY -> send(far, near, 16 * MIB, 2);
            case REMOTE_WRITES, REMOTE_READS -> transfer(near, far, bulk == Bulk.REMOTE_WRITES);
        }
        for (int i = 0; i < 100; i++) {
            clock.runFor(20 * MILLIS);
            send(heart, echo, 100, 1);
        }
        clock.runFor(200 * MILLIS);

        assertThat(world.network().carriedBytes()).as("the link was kept busy").isGreaterThan(2 * HUNDRED_MEGABITS);
        assertThat(tripNanos).hasSize(100);

        assertThat(tripNanos).filteredOn(nanos -> nanos < 100 * MILLIS).hasSizeGreaterThanOrEqualTo(90);
        assertThat(count("connections_opened"))
                .as("one connection, at its two ends")
                .isEqualTo(2);
        clock.runFor(SECONDS);
    }

    @Test
    void aDatagramResumesWhereItsLinkBrokeAndAWatchSeesNoEvent() {
        SimSocket from = start().bind(1);
        SimSocket to = start().bind(1);
        world.network().throttle(to.node().machine(), GIGABIT);
        List<Boolean> events = new ArrayList<>();
        from.node()
                .call(() ->
                        from.endpoint().watch(new Target(to.address()), (up, node, name, detail) -> events.add(up)));
        Sender sender = send(from, to, 16 * MIB, 1);

        for (int cuts = 1; cuts <= 3; cuts++) {
            long bytes = cuts * 4L * MIB;
            runUntil(() -> world.network().carriedBytes() > bytes);
            world.network().openStreams().get(0).cut(true, true);
        }
        world.settle();

        assertThat(last(sender).readBy).isSameAs(to);
        assertThat(count("datagram resumed on a new link")).isEqualTo(3);
        assertThat(world.network().carriedBytes()).isLessThan(32L * MIB);
        assertThat(events).containsExactly(true);
    }

    @Test
    void aLargeDatagramKeepsItsPlaceAmongThreadsThatSendSmallOnes() {
        SimSocket from = start().bind(1);
        SimSocket to = start().bind(1);
        from.endpoint().setSendLimitBytes(64 * KIB);
        world.network().throttle(to.node().machine(), HUNDRED_MEGABITS);
        Sender sender = send(from, to, 1000, 2000);
        clock.runFor(20 * MILLIS);

        from.node().call(() -> sender.sendAside(60 * KIB, to, 10 * SECONDS));
        Journal.Entry large = last(sender);
        assertThat(large.accepted).isFalse();
        for (int i = 0; i < 50; i++) {
            from.node().call(() -> sender.sendAside(100, to, 10 * SECONDS));
            clock.runFor(MILLIS);
        }
        world.settle();

        // Its journal has checked that nothing which was sent later arrived sooner.
        assertThat(large.readNanos - large.sentNanos).isBetween(0L, 30 * MILLIS);
        assertThat(countRead(sender, Long.MAX_VALUE)).isEqualTo(2051);
    }

    @ParameterizedTest
    @CsvSource({"false, 1048576, 1000", "true, 1048576, 1000", "false, 8388608, 200000", "true, 8388608, 200000"})
    void peersThatTrickleOrStopInMidDatagramLeaveAStreamItsRate(boolean stop, int theirLength, int length) {
        SimSocket reader = start().bind(1);
        SimSocket healthy = start().bind(1);
        world.network().throttle(healthy.node().machine(), HUNDRED_MEGABITS);
        Sender stream = send(healthy, reader, length, (int) (5 * HUNDRED_MEGABITS / length));
        long alone = countReadWithin(stream, SECONDS / 2);

        for (int i = 0; i < 8; i++) {
            SimNode slow = start();
            world.network().throttle(slow.machine(), 100_000);
            send(slow.bind(1), reader, theirLength, 1);
            if (stop) {
                clock.after(300 * MILLIS, () -> slow.pause(100 * SECONDS));
            }
        }
        clock.runFor(SECONDS);

        assertThat(countReadWithin(stream, SECONDS / 2)).isGreaterThan(alone * 9 / 10);
        assertThat(reader.node().heldBytes()).as("their datagrams have begun").isGreaterThanOrEqualTo(4L * MIB);
    }

    @ParameterizedTest
    @CsvSource({"ABSENT, 4000", "STALLED, 4000", "ABSENT, 300"})
    void aThousandFullBacklogsLeaveAHealthyDestinationHalfItsRate(Crowd crowd, int length) {
        SimSocket from = start(16 * MIB, 2).bind(1);
        SimSocket healthy = start().bind(1);
        SimNode host = start();
        world.network().throttle(healthy.node().machine(), HUNDRED_MEGABITS);
        Sender stream = send(from, healthy, length, 40_000_000 / length);
        long alone = countReadWithin(stream, SECONDS / 2);

        for (int port = 1; port <= 1000; port++) {
            InetSocketAddress address =
                    new InetSocketAddress(host.machine().ips().get(0), port);
            if (crowd == Crowd.STALLED) {
                SimSocket stalled = host.bind(port);
                stalled.endpoint().intake().setLimitBytes(8 * KIB);
                stalled.stall(100 * SECONDS);
            }
            from.node().call(() -> IntStream.range(0, 200).forEach(i -> from.send(address, 4000, null)));
        }
        clock.runFor(SECONDS);

        assertThat(from.node().engine().sendBudget().isTight()).isTrue();
        assertThat(count("no send memory")).isGreaterThan(500);
        assertThat(count("firm grant"))
                .as("or it would send one datagram a round trip")
                .isPositive();
        assertThat(countReadWithin(stream, SECONDS / 2)).isGreaterThan(alone / 2);
    }

    @Test
    void aNodeThatRunsOutOfMemoryDoesNotCostItsSenderTheReserve() {
        SimSocket from = start(MIB, 2).bind(1);
        SimSocket healthy = start().bind(1);
        SimNode host = start(MIB, 2);
        send(from, healthy, 8000, 1);
        for (int port = 1; port <= 200; port++) {
            InetSocketAddress address =
                    new InetSocketAddress(host.machine().ips().get(0), port);
            host.bind(port).stall(100 * SECONDS);
            from.node().call(() -> IntStream.range(0, 20).forEach(i -> from.send(address, 4000, null)));
        }
        clock.runFor(2 * SECONDS);
        assertThat(from.node().engine().sendBudget().isTight()).isTrue();
        assertThat(host.engine().receiveBudget().isTight()).isTrue();

        assertThat(countReadWithin(send(from, healthy, 8000, 100), SECONDS)).isEqualTo(100);
    }

    @Test
    void oneSocketIsFedByBothWireVersionsAtOnce() {
        SimSocket reader = start().bind(1);
        reader.endpoint().intake().setLimitBytes(256 * KIB);
        reader.readAt(20 * MIB);
        List<Sender> all = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            all.add(send(start(128 * MIB, 1 + i % 2).bind(1), reader, 20_000, 200));
        }

        world.settle();

        assertThat(all).allMatch(sender -> countRead(sender, Long.MAX_VALUE) == 200);
        long firstDoneNanos =
                all.stream().mapToLong(sender -> last(sender).readNanos).min().orElseThrow();
        assertThat(all)
                .as("nobody waits for another to finish")
                .allSatisfy(
                        sender -> assertThat(countRead(sender, firstDoneNanos)).isGreaterThan(10));
        assertThat(count("messages_refused")).isPositive();
        assertThat(count("room_grants_sent")).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"1, 1000", "2, 1000", "2, 600000"})
    void aRollingRestartUnderLoadHasEachDatagramReadOnce(int version, int length) {
        SimSocket old = start().bind(1);
        SimSocket from = start(128 * MIB, version).bind(1);
        world.network().throttle(from.node().machine(), HUNDRED_MEGABITS);
        Sender sender = from.senderTo(old.address());
        int count = 3_000_000 / length;
        from.node().call(() -> IntStream.range(0, count).forEach(i -> sender.send(length, null)));
        clock.runFor(120 * MILLIS);

        old.node().call(old::shutdownInput);
        clock.runFor(50 * MILLIS);
        old.node().call(() -> old.node().shutDown(SECONDS));
        clock.runFor(50 * MILLIS);
        SimSocket successor = world.start(
                        old.node().machine(), old.node().engine().limits(), 2)
                .bind(1);
        world.settle();

        assertThat(sender.journal().entries())
                .hasSize(count)
                .extracting(entry -> entry.readBy)
                .containsOnly(old, successor);
    }

    private SimNode start() {
        return start(128 * MIB, 2);
    }

    private SimNode start(int bufferBytes, int version) {
        return world.start(
                Machine.reachable(++machines),
                new Limits(30 * SECONDS, 10 * SECONDS, 10 * SECONDS, bufferBytes, 16 * MIB, 1000, true),
                version);
    }

    private static Sender send(SimSocket from, SimSocket to, int length, int count) {
        Sender sender = from.senderTo(to.address());
        from.node().call(() -> IntStream.range(0, count).forEach(i -> sender.send(length, to)));
        return sender;
    }

    private void transfer(SimSocket from, SimSocket owner, boolean write) {
        ByteBuffer memory = ByteBuffer.allocate(32 * MIB);
        UUID key = owner.node()
                .memory()
                .newRegion(memory)
                .grant(0, memory.capacity(), EnumSet.of(Right.READ, Right.WRITE), false);
        Operation.Listener listener = new Operation.Listener() {
            @Override
            public void onSuccess(long oldWord) {}

            @Override
            public void onFailure(Failure how, String detail) {
                throw new AssertionError(detail);
            }
        };
        List<ByteBuffer> local = List.of(memory.duplicate());
        Operation operation =
                write ? Operation.write(key, 0, local, listener) : Operation.read(key, 0, local, listener);
        from.node().call(() -> from.node().memory().start(from.endpoint(), owner.address(), operation));
    }

    private long countReadWithin(Sender sender, long nanos) {
        long before = countRead(sender, Long.MAX_VALUE);
        clock.runFor(nanos);
        return countRead(sender, Long.MAX_VALUE) - before;
    }

    private static long countRead(Sender sender, long untilNanos) {
        return sender.journal().entries().stream()
                .filter(entry -> entry.readBy != null && entry.readNanos <= untilNanos)
                .count();
    }

    private static Journal.Entry last(Sender sender) {
        return sender.journal().entries().get(sender.journal().entries().size() - 1);
    }

    private void runUntil(BooleanSupplier condition) {
        assertThat(clock.runUntil(condition, 10 * SECONDS)).isTrue();
    }

    private long count(String event) {
        return world.coverage().totals().getOrDefault(event, 0L);
    }
}
