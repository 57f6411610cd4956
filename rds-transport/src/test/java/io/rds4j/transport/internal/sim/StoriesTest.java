package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Short scripts, each for a case that random runs reach rarely. */
class StoriesTest {
    private World world = new World(1, new Coverage());

    @Test
    void smallDatagramsArriveThoughTogetherTheyPassTheReceiversLimit() {
        SimSocket from = start(1, 64_000).bind(1);
        SimSocket to = start(2, 16_384).bind(1);

        from.node().call(() -> IntStream.range(0, 50).forEach(i -> from.send(to.address(), 1_000, to)));
        world.finish();

        assertThat(sentBy(from)).hasSize(50).allMatch(Journal.Entry::isAcknowledged);
    }

    @Test
    void aNodeThatClosesJustBeforeItsLinkIsUpLeavesNoDoubt() {
        SimSocket from = start(1, 64_000).bind(1);
        SimSocket to = start(2, 64_000).bind(1);

        send(from, to.address());
        stepUntil(() -> !to.node().engine().connections().isEmpty());
        to.node().call(() -> to.node().shutDown(SECONDS));
        world.finish();

        assertThat(happened("Commit")).isTrue();
        assertThat(sentBy(from)).singleElement().matches(Journal.Entry::isDenied);
    }

    @Test
    void aConnectionKeepsItsAddressesThoughItsFirstAttachIsLost() {
        SimNode node = start(1, 64_000);
        SimSocket bound = node.bind(new InetSocketAddress(node.machine().ips().get(1), 1));
        SimSocket wildcard = node.bind(2);
        SimSocket to = start(2, 64_000).bind(1);
        send(bound, to.address());
        stepUntil(() -> happened("Attach"));
        world.network().openStreams().forEach(stream -> stream.cut(false, false));
        node.call(() -> bound.cancel(to.address()));
        node.call(node::resetLinks);
        send(wildcard, to.address());
        world.settle();
        List<InetSocketAddress> sources = new ArrayList<>();
        to.onArrival(arrival -> sources.add(arrival.source()));

        send(bound, to.address());
        world.finish();

        assertThat(sources).containsExactly(bound.address());
    }

    /** Which of the two links is the quicker depends on the seed. */
    @Test
    void aCancelledDatagramIsNotOvertakenOverAnotherConnection() {
        int arrivedThoughCancelled = 0;
        for (int seed = 0; seed < 40; seed++) {
            world = new World(seed, new Coverage());
            SimSocket from = start(1, 64_000).bind(1);
            SimSocket to = start(2, 64_000).bind(1);
            // Each of the sender's addresses is called over its own connection, and replies follow the later call.
            from.addresses().forEach(address -> {
                send(to, address);
                world.settle();
            });
            send(to, from.addresses().get(0));
            from.node().call(() -> IntStream.range(0, 3).forEach(i -> from.send(to.address(), 60_000, to)));
            stepUntil(() -> sentBy(to).get(1).readBy != null);

            from.node().call(() -> from.cancel(to.address()));
            from.node().call(() -> from.send(to.address(), 100, to));
            world.finish();

            assertThat(sentBy(from)).last().matches(Journal.Entry::isAcknowledged);
            arrivedThoughCancelled += (int) sentBy(from).stream()
                    .filter(entry -> entry.report != null && entry.readBy != null)
                    .count();
        }
        assertThat(arrivedThoughCancelled).isPositive();
    }

    @Test
    void aReplyFindsASenderBehindNatThatHasGivenUpItsConnection() {
        Limits limits = new Limits(3 * SECONDS, SECONDS, SECONDS, 1 << 20, 64_000, 100, true);
        SimNode client = world.start(Machine.behindNat(1), limits, 2);
        SimSocket asker = client.bind(1);
        SimSocket server = world.start(Machine.reachable(2), limits, 2).bind(1);
        send(asker, server.address());
        world.settle();
        Target replyTo = server.lastArrival().replyTo();

        client.call(() -> List.copyOf(client.engine().connections()).forEach(it -> it.onThrown(new SimStream.Bug())));
        send(client.bind(2), server.address());
        world.clock().runFor(2 * SECONDS);
        assertThat(server.node().engine().connections()).hasSize(2);
        server.node().call(() -> server.senderTo(replyTo).send(100, asker));
        world.finish();

        assertThat(sentBy(server)).singleElement().matches(Journal.Entry::isAcknowledged);
    }

    @Test
    void aPortIsForgottenThoughAnEarlierSocketLingersLongerThanItsSuccessor() {
        SimNode node = start(1, 64_000);
        SimSocket to = start(2, 64_000).bind(1);
        SimSocket first = node.bind(1);
        send(first, to.address());
        world.settle();
        node.call(() -> {
            IntStream.range(0, 5).forEach(i -> first.send(to.address(), 60_000, to));
            first.close(2 * SECONDS);
            node.bind(1).close(0);
        });
        world.settle();
        world.clock().runFor(SECONDS);

        assertThat(sentBy(first)).filteredOn(Journal.Entry::isAcknowledged).hasSizeGreaterThan(1);
        assertThat(to.node().engine().connections())
                .singleElement()
                .matches(it -> it.routes().isEmpty());
    }

    private SimNode start(int machine, int maxDatagramBytes) {
        return world.start(
                Machine.reachable(machine),
                new Limits(3 * SECONDS, SECONDS, SECONDS, 1 << 20, maxDatagramBytes, 100, true));
    }

    private void stepUntil(BooleanSupplier condition) {
        for (int step = 0; !condition.getAsBoolean(); step++) {
            assertThat(step).isLessThan(1_000_000);
            world.clock().runFor(MICROS);
        }
    }

    private boolean happened(String event) {
        return world.coverage().totals().getOrDefault(event, 0L) > 0;
    }

    private static void send(SimSocket from, InetSocketAddress to) {
        from.node().call(() -> from.send(to, 100, null));
    }

    private static List<Journal.Entry> sentBy(SimSocket socket) {
        return socket.journals().get(0).entries();
    }
}
