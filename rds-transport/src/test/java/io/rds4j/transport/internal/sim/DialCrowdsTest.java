package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Limits;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A healthy peer among ten thousand addresses that lead nowhere, in virtual time. */
class DialCrowdsTest {
    private static final int CROWD = 10_000;
    private static final int MAX_PENDING_DIALS = 1024;

    private final World world = new World(1, new Coverage());
    private final SimSocket server = start(1).bind(1);
    private final SimNode peer = start(2);
    private final InetSocketAddress peerAddress =
            new InetSocketAddress(peer.machine().ips().get(0), 1);
    private boolean reached;

    enum Crowd {
        /** No SYN is answered. */
        UNREACHABLE,
        /** The kernel accepts, and the process is stopped. */
        STOPPED,
        REFUSING
    }

    @AfterEach
    void descriptorsWereBounded() {
        assertThat(server.node().peakStreams()).isLessThanOrEqualTo(MAX_PENDING_DIALS + 1);
        world.nodes().forEach(SimNode::stop);
    }

    @ParameterizedTest
    @CsvSource({
        "UNREACHABLE, 0",
        "UNREACHABLE, 5000",
        "UNREACHABLE, 10000",
        "STOPPED, 5000",
        "STOPPED, 10000",
        "REFUSING, 10000"
    })
    void aPeerIsReachedWhereverItStandsAmongTheFirstDials(Crowd crowd, int place) {
        listen();

        sendAmong(crowd, place);

        assertReachedWithin(2 * SECONDS);
        world.clock().runFor(200 * MILLIS);
        assertThat(count(Counter.DIALS_FAILED)).isPositive();
    }

    @Test
    void aFirstDialGoesAheadOfRedials() {
        listen();
        sendAmong(Crowd.UNREACHABLE, -1);
        world.clock().runFor(12 * SECONDS);

        server.node().call(() -> server.send(peerAddress, 100, null));

        assertReachedWithin(500 * MILLIS);
        assertThat(count(Counter.DIALS)).isGreaterThan(2L * CROWD);
    }

    /** Its answer takes over ten times as long as a first turn. */
    @ParameterizedTest
    @CsvSource({"UNREACHABLE", "STOPPED"})
    void aSlowPeerGetsThroughInTheEnd(Crowd crowd) {
        listen();
        world.network().slowDown(peerAddress.getAddress(), 300 * MILLIS);

        sendAmong(crowd, CROWD / 2);

        assertReachedWithin(28 * SECONDS);
    }

    @Test
    void redialsArePacedAndAPeerThatHasJustFailedGoesFirst() {
        sendAmong(Crowd.REFUSING, -1);
        world.clock().runFor(20 * SECONDS);
        assertThat(count(Counter.DIALS_FAILED)).isBetween(CROWD + 15_000L, CROWD + 22_000L);

        server.node().call(() -> server.send(peerAddress, 100, null));
        world.clock().runFor(SECONDS);
        listen();

        assertReachedWithin(2 * SECONDS);
    }

    private void listen() {
        peer.bind(1).onArrival(arrival -> reached = true);
    }

    private void sendAmong(Crowd crowd, int placeOfPeer) {
        SimNode host = start(3);
        InetAddress ip = crowd == Crowd.UNREACHABLE
                ? Machine.NAT_IP
                : host.machine().ips().get(0);
        if (crowd == Crowd.STOPPED) {
            host.pause(600 * SECONDS);
            for (int port = 1; port <= CROWD; port++) {
                world.network().listen(host, new InetSocketAddress(ip, port));
            }
        }
        server.node().call(() -> {
            for (int place = 0; place <= CROWD; place++) {
                if (place == placeOfPeer) {
                    server.send(peerAddress, 100, null);
                }
                if (place < CROWD) {
                    server.send(new InetSocketAddress(ip, place + 1), 100, null);
                }
            }
        });
    }

    private void assertReachedWithin(long nanos) {
        long startNanos = world.clock().nowNanos();
        while (!reached && world.clock().nowNanos() - startNanos < nanos) {
            world.clock().runFor(10 * MILLIS);
        }
        assertThat(reached).isTrue();
    }

    private long count(Counter counter) {
        return world.coverage().counters().get(counter);
    }

    private SimNode start(int machine) {
        return world.start(
                Machine.reachable(machine),
                new Limits(60 * SECONDS, 10 * SECONDS, 10 * SECONDS, 256 << 20, 64_000, 20_000, true));
    }
}
