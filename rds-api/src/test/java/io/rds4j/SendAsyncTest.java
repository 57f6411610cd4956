package io.rds4j;

import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.assertUndelivered;
import static io.rds4j.Outcomes.bytes;
import static io.rds4j.Undelivered.Reason.CLOSED;
import static io.rds4j.Undelivered.Reason.REJECTED;
import static io.rds4j.Undelivered.Reason.TIMED_OUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SendAsyncTest {
    private static final Duration SHORT = Duration.ofMillis(20);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final InetSocketAddress address = Ports.freeAddress();

    @Fabric.OnEach
    void expiringOrCancellingOneLeavesItsNeighboursAlone(Fabric fabric) throws Exception {
        RdsSocket from = bind(nodes.node(fabric::configure));
        List<Undelivered> reports = new CopyOnWriteArrayList<>();
        from.onUndelivered(reports::add);
        ByteBuffer keptBytes = bytes("kept");
        ByteBuffer expiredBytes = bytes("expired");

        send(from, address, "first");
        CompletableFuture<Void> expired = from.sendAsync(expiredBytes, address, SHORT);
        CompletableFuture<Void> kept = from.sendAsync(keptBytes, address, LONG);
        CompletableFuture<Void> cancelled = from.sendAsync(bytes("cancelled"), address, LONG);
        send(from, address, "last");
        assertUndelivered(expired, TIMED_OUT, false);
        assertThat(cancelled.cancel(false)).isTrue();
        assertThat(kept).isNotDone();

        RdsSocket to = bind(nodes.node(fabric::configure), address);
        kept.get();
        for (String text : List.of("first", "kept", "last")) {
            assertThat(receive(to).text()).isEqualTo(text);
        }
        assertThat(keptBytes.remaining()).isZero();
        assertThat(expiredBytes.position()).isZero();
        assertThat(kept.cancel(false)).isFalse();
        assertThat(reports).isEmpty();
    }

    @Fabric.OnEach
    void withoutRoomItWaitsItsTurnAmongTheOtherSends(Fabric fabric) throws Exception {
        RdsSocket from = bind(nodes.node(fabric::configure));
        RdsSocket to = bind(nodes.node(fabric::configure), address);
        from.setSendBufferSize(64 << 10);
        to.setReceiveBufferSize(64 << 10);
        NumberedStream stream = NumberedStream.uniform(1, 10_000, 100_000);
        List<CompletableFuture<Void>> fates = new ArrayList<>();

        for (int i = 0; i < 50; i++) {
            byte[] payload = stream.payload(i);
            fates.add(from.sendAsync(
                    ByteBuffer.allocateDirect(payload.length).put(payload).flip(), address, LONG));
        }
        assertUndelivered(from.sendAsync(bytes("expires in the line"), address, SHORT), TIMED_OUT, false);
        assertThat(from.trySend(bytes("must not overtake"), address)).isFalse();
        Future<?> blocked = nodes.inBackground(() -> from.send(ByteBuffer.wrap(stream.payload(50)), address));
        assertThat(fates.get(49)).isNotDone();

        NumberedStream.Checker checker = stream.checker(51);
        for (int i = 0; i < 51; i++) {
            to.receive(datagram -> checker.check(datagram.payload()));
        }
        checker.assertComplete();
        blocked.get();
        CompletableFuture.allOf(fates.toArray(CompletableFuture<?>[]::new)).get();
    }

    @Fabric.OnEach
    void fatesAreTrueWhenDeadlinesAndCancelsRaceWithDelivery(Fabric fabric) throws Exception {
        RdsSocket from = bind(nodes.node(fabric::configure));
        RdsSocket to = bind(nodes.node(fabric::configure), address);
        to.setReceiveBufferSize(64 << 10);
        from.sendAsync(ByteBuffer.allocate(4).putInt(0, -1), address, LONG).get();
        List<Integer> arrived = new ArrayList<>();
        List<CompletableFuture<Void>> fates = new ArrayList<>();
        DatagramHandler note = datagram -> arrived.add(datagram.payload().getInt());

        for (int i = 0; i < 600; i++) {
            ByteBuffer data = ByteBuffer.allocate(i % 7 == 0 ? 100_000 : 100).putInt(0, i);
            fates.add(from.sendAsync(data, address, i % 3 == 1 ? Duration.ofNanos(1 + 5_000L * i) : LONG));
            if (i % 3 == 2 && i > 10) {
                fates.get(i - 3 * (i % 4)).cancel(false);
            }
            to.poll(note, i % 2);
        }
        CompletableFuture<Void> end = from.sendAsync(ByteBuffer.allocate(4).putInt(0, 600), address, LONG);
        while (!arrived.contains(600)) {
            to.receive(note);
        }
        end.get();

        assertThat(arrived).isSorted().doesNotHaveDuplicates().hasSizeLessThan(602);
        for (int i = 0; i < fates.size(); i++) {
            Throwable failure = fates.get(i).handle((done, thrown) -> thrown).get();
            if (i % 3 == 0 || !(failure instanceof UndeliveredException lost && lost.mayHaveArrived())) {
                assertThat(arrived.contains(i)).as("%d: %s", i, failure).isEqualTo(i % 3 == 0 || failure == null);
            }
        }
    }

    @Test
    void oneThatHasLeftCannotBeCancelledAndMayHaveArrived() throws Exception {
        RdsSocket from =
                bind(nodes.node(builder -> Fabric.TCP.configure(builder).linger(Duration.ZERO)));
        RdsNode node = nodes.node(Fabric.TCP::configure);
        bind(node, address);
        try (FaultyRelay relay = FaultyRelay.to(address)) {
            from.sendAsync(bytes("opens the link"), relay.address(), LONG).get();
            assertThat(relay.drop(FaultyRelay.Side.TARGET)).isOne();

            CompletableFuture<Void> left = from.sendAsync(bytes("left"), relay.address(), LONG);
            assertUndelivered(from.sendAsync(bytes("too"), relay.address(), Duration.ofSeconds(1)), TIMED_OUT, true);

            assertThat(left.cancel(false)).isFalse();
            from.close();
            assertUndelivered(left, CLOSED, true);
        }
    }

    @Test
    void pastItsLimitItFailsAtOnceAndACloseFailsTheRest() throws Exception {
        RdsSocket from = bind(nodes.node());
        from.setSendBufferSize(64 << 10);
        List<CompletableFuture<Void>> fates = new ArrayList<>();
        fates.add(from.sendAsync(ByteBuffer.allocate(64 << 10), address, LONG));
        for (int i = 0; i < 4096; i++) {
            fates.add(from.sendAsync(bytes("waits"), address, LONG));
        }

        CompletableFuture<Void> surplus = from.sendAsync(bytes("too many"), address, LONG);

        assertThat(surplus).isDone();
        assertThat(assertUndelivered(surplus, REJECTED, false)).hasMessageContaining("4096");
        assertThat(fates).noneMatch(Future::isDone);
        from.close();
        assertThat(fates).allMatch(CompletableFuture::isCompletedExceptionally);
        assertUndelivered(fates.get(4096), CLOSED, false);
        assertUndelivered(from.sendAsync(bytes("closed"), address, LONG), CLOSED, false);
    }
}
