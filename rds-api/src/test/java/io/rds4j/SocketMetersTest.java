package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Tags;
import io.rds4j.internal.metrics.SocketMeters;
import io.rds4j.transport.internal.observe.FlowSnapshot;
import io.rds4j.transport.internal.observe.FlowSnapshot.Wait;
import io.rds4j.transport.internal.observe.NodeSnapshot;
import io.rds4j.transport.internal.observe.SocketSnapshot;
import io.rds4j.transport.internal.queue.Failure.Cause;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which sockets and destinations get labels, on made-up snapshots. */
class SocketMetersTest {
    private static final String BACKLOG = "rds4j_destination_backlog_bytes";
    private static final String UNDELIVERED = "rds4j_destination_undelivered_total";
    private static final String OTHER = "destination=other";

    private final Scraper scraper = new Scraper();
    private final SocketMeters meters = new SocketMeters(scraper.registry(), Tags.of("node", "one"));

    @Test
    void eachFigureHasItsUnitAndOutlivesACollection() {
        show(List.of(new FlowSnapshot(peer(1), 700, 1_500_000_000, true, Wait.ROOM, 250_000, Map.of(), ""), calm(2)));
        System.gc();

        String[] labels = {"node=one", "socket=127.0.0.1:4000", "destination=db:1"};
        assertThat(scraper.value(BACKLOG, labels)).isEqualTo(700);
        assertThat(scraper.value("rds4j_destination_backlog_age_seconds", labels))
                .isEqualTo(1.5);
        assertThat(scraper.value("rds4j_destination_paused", labels)).isEqualTo(1);
        assertThat(scraper.value("rds4j_destination_round_trip_seconds", labels))
                .isEqualTo(0.00025);
        assertThat(scraper.series("rds4j_destination_round_trip_seconds", "destination=db:2"))
                .singleElement()
                .asString()
                .endsWith("NaN");
        assertThat(scraper.value("rds4j_socket_backlog_bytes", labels[1])).isEqualTo(701);
        assertThat(scraper.value("rds4j_destinations_waiting", "resource=room")).isEqualTo(1);
        assertThat(scraper.value("rds4j_destinations_waiting", "resource=link")).isZero();
    }

    @Test
    void inACrowdTheTroubledAreNamedAndTheRestAreSummed() {
        List<FlowSnapshot> crowd = new ArrayList<>(
                IntStream.rangeClosed(1, 1000).mapToObj(SocketMetersTest::calm).toList());
        show(crowd);
        assertThat(scraper.series(BACKLOG, "destination=db:1000")).isEmpty();

        crowd.set(999, losing(1000, 3));
        show(crowd);

        assertThat(scraper.value(UNDELIVERED, "destination=db:1000", "reason=timed_out"))
                .isEqualTo(3);
        assertThat(scraper.series(BACKLOG)).hasSize(101);
        assertThat(scraper.value(BACKLOG, OTHER)).isEqualTo(900);
    }

    @Test
    void lossesBeyondTheLabelsAreCountedOnce() {
        List<FlowSnapshot> crowd =
                IntStream.rangeClosed(1, 150).mapToObj(port -> losing(port, 2)).toList();
        show(crowd);
        show(crowd);

        assertThat(scraper.series(BACKLOG)).hasSize(101);
        assertThat(scraper.value(UNDELIVERED, OTHER, "reason=timed_out")).isEqualTo(100);
    }

    @Test
    void aCountCarriesOnWhenItsFlowStartsAfreshAndGoesSomeTimeAfterIt() {
        show(List.of(losing(1, 2)));
        show(List.of(losing(1, 5)));
        show(List.of());
        assertThat(scraper.value(BACKLOG, "destination=db:1")).isZero();
        show(List.of(losing(1, 1)));
        assertThat(scraper.value(UNDELIVERED, "destination=db:1", "reason=timed_out"))
                .isEqualTo(6);

        scraper.clock.add(Duration.ofMinutes(2));
        show(List.of());
        assertThat(scraper.registry().scrape()).doesNotContain("db:1");
    }

    @Test
    void socketsThatComeAndGoTakeBoundedLabels() {
        for (int port = 1; port <= 200; port++) {
            meters.onSnapshot(node(port, List.of(calm(1))));
        }

        assertThat(scraper.series("rds4j_socket_backlog_bytes")).hasSize(51);
        assertThat(scraper.series(BACKLOG)).hasSize(101);
        meters.onClosed();
        assertThat(scraper.registry().getMeters()).isEmpty();
    }

    @Test
    void aNameStaysInsideItsLabel() {
        InetSocketAddress odd = InetSocketAddress.createUnresolved("a\"} 1\nforged", 1);
        show(List.of(new FlowSnapshot(odd, 1, 0, false, Wait.LINK, 0, Map.of(), "")));

        assertThat(scraper.registry().scrape()).contains("forged").doesNotContain("\nforged");
    }

    private void show(List<FlowSnapshot> flows) {
        meters.onSnapshot(node(4000, flows));
    }

    private static NodeSnapshot node(int port, List<FlowSnapshot> flows) {
        SocketSnapshot socket =
                new SocketSnapshot(new InetSocketAddress("127.0.0.1", port), null, 0, 0, 0, 0, false, flows);
        return new NodeSnapshot(new UUID(0, 0), "one", Map.of(), Map.of(), 0, 0, 0, List.of(socket), List.of());
    }

    private static FlowSnapshot calm(int port) {
        return new FlowSnapshot(peer(port), 1, 0, false, Wait.NOTHING, 0, Map.of(), "");
    }

    private static FlowSnapshot losing(int port, long datagrams) {
        return new FlowSnapshot(peer(port), 1, 0, false, Wait.LINK, 0, Map.of(Cause.TIMED_OUT, datagrams), "");
    }

    private static InetSocketAddress peer(int port) {
        return InetSocketAddress.createUnresolved("db", port);
    }
}
