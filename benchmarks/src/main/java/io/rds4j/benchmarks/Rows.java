package io.rds4j.benchmarks;

import static io.rds4j.benchmarks.contender.Contender.AERON_IPC_INVOKER;
import static io.rds4j.benchmarks.contender.Contender.AERON_IPC_SHARED;
import static io.rds4j.benchmarks.contender.Contender.AERON_UDP_INVOKER;
import static io.rds4j.benchmarks.contender.Contender.AERON_UDP_SHARED;
import static io.rds4j.benchmarks.contender.Contender.GRPC;
import static io.rds4j.benchmarks.contender.Contender.JEROMQ;
import static io.rds4j.benchmarks.contender.Contender.JGROUPS_TCP;
import static io.rds4j.benchmarks.contender.Contender.NETTY;
import static io.rds4j.benchmarks.contender.Contender.NETTY_NIO_TCP;
import static io.rds4j.benchmarks.contender.Contender.NETTY_NIO_UDP;
import static io.rds4j.benchmarks.contender.Contender.NIO_BLOCKING;
import static io.rds4j.benchmarks.contender.Contender.NIO_SPINNING;
import static io.rds4j.benchmarks.contender.Contender.RDS_AUTO;
import static io.rds4j.benchmarks.contender.Contender.RDS_EXCHANGE_SHM;
import static io.rds4j.benchmarks.contender.Contender.RDS_EXCHANGE_TCP;
import static io.rds4j.benchmarks.contender.Contender.RDS_JGROUPS_SHM;
import static io.rds4j.benchmarks.contender.Contender.RDS_JGROUPS_TCP;
import static io.rds4j.benchmarks.contender.Contender.RDS_NETTY_SHM;
import static io.rds4j.benchmarks.contender.Contender.RDS_NETTY_TCP;
import static io.rds4j.benchmarks.contender.Contender.RDS_POLL_SHM;
import static io.rds4j.benchmarks.contender.Contender.RDS_POLL_TCP;
import static io.rds4j.benchmarks.contender.Contender.RDS_SHM;
import static io.rds4j.benchmarks.contender.Contender.RDS_TCP;
import static io.rds4j.benchmarks.contender.Contender.RDS_TO_ALL_SHM;
import static io.rds4j.benchmarks.contender.Contender.RDS_TO_ALL_TCP;
import static io.rds4j.benchmarks.contender.Contender.UDP;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.contender.Shape;
import io.rds4j.benchmarks.contender.Shape.Trait;
import io.rds4j.benchmarks.scenario.Callers;
import io.rds4j.benchmarks.scenario.Calls;
import io.rds4j.benchmarks.scenario.ColdStart;
import io.rds4j.benchmarks.scenario.Heartbeat;
import io.rds4j.benchmarks.scenario.Incast;
import io.rds4j.benchmarks.scenario.JGroupsPerf;
import io.rds4j.benchmarks.scenario.ManyPeers;
import io.rds4j.benchmarks.scenario.SendToAll;
import io.rds4j.benchmarks.workload.Backlog;
import io.rds4j.benchmarks.workload.Bursts;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Flood;
import io.rds4j.benchmarks.workload.Idle;
import io.rds4j.benchmarks.workload.Paced;
import io.rds4j.benchmarks.workload.RemoteWrites;
import io.rds4j.benchmarks.workload.RoundTrips;
import io.rds4j.benchmarks.workload.Trickle;
import io.rds4j.benchmarks.workload.Workload;
import java.util.List;
import java.util.Optional;

/** Everything that is measured, and every target. A new row needs only a new item in its group. */
final class Rows {
    private static final int SMALL = 64;
    private static final int LARGEST_UDP = 65_507;
    private static final Workload FLOOD = new Flood(false);
    private static final Contender[] OURS = {RDS_TCP, RDS_SHM};
    private static final Contender[] AERON = {AERON_UDP_INVOKER, AERON_UDP_SHARED, AERON_IPC_INVOKER, AERON_IPC_SHARED};
    private static final List<Group> GROUPS =
            List.of(streams(), roundTrips(), everyday(), crowds(), services(), frameworks(), others());

    private Rows() {}

    static List<Group> groups() {
        return GROUPS;
    }

    static List<Row> all() {
        return GROUPS.stream().flatMap(group -> group.rows().stream()).toList();
    }

    static Optional<Row> named(String name) {
        return all().stream().filter(row -> row.name.equals(name)).findAny();
    }

    static String groupOf(Row row) {
        return GROUPS.stream()
                .filter(group -> group.rows().contains(row))
                .findAny()
                .orElseThrow()
                .name();
    }

    static boolean picks(String name, Row row) {
        return Entry.names(name, row.name) || name.equals(groupOf(row));
    }

    private static Group streams() {
        return new Group(
                "streams",
                "Streams",
                steady("stream-64", "64-byte stream", Figure.RATE, SMALL)
                        .run(FLOOD, Shape.of(SMALL), RDS_POLL_TCP, RDS_POLL_SHM)
                        .target("rds-tcp", 1, "aeron-udp")
                        .target("rds-shm", 0.55, "aeron-ipc")
                        .target("rds-poll-tcp", 1.3, "aeron-udp")
                        .target("rds-poll-shm", 0.8, "aeron-ipc")
                        .target("rds-tcp", 3, "netty")
                        .limit(Figure.ALLOCATED, "rds-tcp", 0.1)
                        .limit(Figure.ALLOCATED, "rds-shm", 0.1),
                steady("stream-1k", "1 KiB stream", Figure.BANDWIDTH, 1 << 10)
                        .target("rds-tcp", 1.2, "aeron-udp")
                        .target("rds-shm", 0.9, "aeron-ipc"),
                steady("stream-64k", "64 KiB stream", Figure.BANDWIDTH, 64 << 10)
                        .target("rds-tcp", 1.6, "aeron-udp")
                        .target("rds-shm", 1, "aeron-ipc"),
                early("early-64", "64-byte stream after 1.5 s", Figure.RATE, SMALL)
                        .target("rds-tcp", 0.8, "aeron-udp")
                        .target("rds-shm", 0.45, "aeron-ipc"),
                early("early-1k", "1 KiB stream after 1.5 s", Figure.BANDWIDTH, 1 << 10)
                        .target("rds-tcp", 0.95, "aeron-udp")
                        .target("rds-shm", 0.7, "aeron-ipc"),
                early("early-64k", "64 KiB stream after 1.5 s", Figure.BANDWIDTH, 64 << 10)
                        .target("rds-tcp", 1.3, "aeron-udp")
                        .target("rds-shm", 0.8, "aeron-ipc"));
    }

    private static Group roundTrips() {
        return new Group("round-trips", "Round trips", busyRoundTrip(), defaultRoundTrip());
    }

    private static Group everyday() {
        return new Group(
                "everyday",
                "Everyday traffic",
                new Row("callers", "16 threads call one server", Figure.TIME_PER_CALL, Figure.CPU_EACH)
                        .after(WarmUp.once(3))
                        .run(new Callers(16), Shape.of(SMALL), RDS_TCP, RDS_SHM, UDP)
                        .target("rds-tcp", 1, "udp")
                        .target("rds-shm", 0.5, "udp"),
                trickle("trickle-1k", "1,000 a second from a sender that sleeps", 1_000)
                        .roundsOf(1),
                trickle("trickle-10k", "10,000 a second from a sender that sleeps", 10_000),
                besideUdp("burst-2", "A burst of two", new Bursts(2), 1.2),
                besideUdp("burst-10", "A burst of ten", new Bursts(10), 1),
                new Row(
                                "cold-start",
                                "A new JVM's first answer, and its next 10,000",
                                Figure.FIRST_ANSWER,
                                Figure.TIME_PER_CALL,
                                Figure.JVM_CPU)
                        .after(WarmUp.once(3))
                        .run(new ColdStart(), Shape.of(SMALL), RDS_TCP, RDS_SHM, RDS_AUTO, UDP)
                        .target("rds-tcp", 5, "udp")
                        .target("rds-shm", 5, "udp")
                        .target("rds-auto", 5, "udp")
                        .target(Figure.TIME_PER_CALL, "rds-tcp", 1.5, "udp")
                        .target(Figure.TIME_PER_CALL, "rds-shm", 1.5, "udp")
                        .target(Figure.TIME_PER_CALL, "rds-auto", 1.5, "udp"));
    }

    private static Group crowds() {
        return new Group(
                "crowds",
                "Sharing a node",
                new Row(
                                "incast",
                                "256 peers send 1 MiB each to a slow reader",
                                Figure.WIRE,
                                Figure.SHARES,
                                Figure.SHARES_FROM_START)
                        .after(WarmUp.once(0))
                        .run(new Incast(256, 1 << 20), Shape.of(8 << 10), RDS_TCP)
                        .limit(Figure.WIRE, "rds-tcp", 1.2)
                        .limit(Figure.SHARES, "rds-tcp", 2),
                new Row(
                                "heartbeat",
                                "A heartbeat beside 16 MiB datagrams, at 100 Mbit/s",
                                Figure.P90_MILLIS,
                                Figure.BULK)
                        .after(WarmUp.once(0))
                        .run("-bulk-out", new Heartbeat(16 << 20, 1), Shape.of(SMALL), RDS_TCP)
                        .run("-bulk-back", new Heartbeat(1, 16 << 20), Shape.of(SMALL), RDS_TCP)
                        .limit(Figure.P90_MILLIS, "rds-tcp-bulk-out", 100)
                        .limit(Figure.P90_MILLIS, "rds-tcp-bulk-back", 100),
                new Row(
                                "many-peers",
                                "One node with 10, 1,000 and 10,000 peers",
                                Figure.MEDIAN,
                                Figure.P99,
                                Figure.PER_PEER)
                        .after(WarmUp.once(8))
                        .run("-10", new ManyPeers(10), Shape.of(SMALL), RDS_TCP)
                        .run("-1000", new ManyPeers(1_000), Shape.of(SMALL), RDS_TCP)
                        .run("-10000", new ManyPeers(10_000), Shape.of(SMALL), RDS_TCP)
                        .target("rds-tcp-10000", 2, "rds-tcp-10")
                        .limit(Figure.PER_PEER, "rds-tcp-1000", 8)
                        .limit(Figure.PER_PEER, "rds-tcp-10000", 8));
    }

    private static Group services() {
        return new Group(
                "services",
                "Calls and publishing",
                new Row("call-1", "One call at a time", Figure.MEDIAN, Figure.P99, Figure.CPU_EACH)
                        .inJvmsOf("call")
                        .run(new Calls(1), Shape.of(SMALL), RDS_EXCHANGE_TCP, RDS_EXCHANGE_SHM, GRPC, NETTY)
                        .run(new RoundTrips(), Shape.of(SMALL, Trait.ROUND_TRIPS), OURS)
                        .target("rds-exchange-tcp", 1.5, "rds-tcp")
                        .target("rds-exchange-shm", 1.5, "rds-shm"),
                new Row("call-64", "64 calls outstanding", Figure.THOUSANDS, Figure.CPU_EACH)
                        .inJvmsOf("call")
                        .run(new Calls(64), Shape.of(SMALL), RDS_EXCHANGE_TCP, RDS_EXCHANGE_SHM, GRPC, NETTY)
                        .target("rds-exchange-tcp", 3, "grpc")
                        .target("rds-exchange-shm", 3, "grpc")
                        .target("rds-exchange-tcp", 1, "netty")
                        .target("rds-exchange-shm", 1, "netty"),
                new Row("send-to-all", "64 KiB to 16 peers", Figure.SENDER_CPU_EACH, Figure.CALLER_CPU_EACH)
                        .run(new SendToAll(16, true), Shape.of(64 << 10), RDS_TO_ALL_TCP, RDS_TO_ALL_SHM)
                        .run(new SendToAll(16, false), Shape.of(64 << 10), OURS)
                        .target("rds-to-all-tcp", 0.5, "rds-tcp")
                        .target("rds-to-all-shm", 0.5, "rds-shm"));
    }

    private static Group frameworks() {
        return new Group(
                "frameworks",
                "Netty and JGroups",
                nettyStream("netty-stream-64", "Netty, 64-byte stream", Figure.RATE, SMALL),
                nettyStream("netty-stream-1k", "Netty, 1 KiB stream", Figure.BANDWIDTH, 1 << 10),
                new Row("netty-round-trip", "Netty, round trip", Figure.MEDIAN, Figure.P99, Figure.CPU_EACH)
                        .run(
                                new RoundTrips(),
                                Shape.of(SMALL, Trait.ROUND_TRIPS),
                                RDS_NETTY_TCP,
                                RDS_NETTY_SHM,
                                NETTY_NIO_UDP)
                        .target("rds-netty-tcp", 2, "netty-nio-udp")
                        .target("rds-netty-shm", 2, "netty-nio-udp"),
                jgroups("jgroups-uperf", "JGroups' UPerf", JGroupsPerf.UPERF),
                jgroups("jgroups-mperf", "JGroups' MPerf", JGroupsPerf.MPERF));
    }

    private static Row jgroups(String name, String title, JGroupsPerf program) {
        return new Row(name, title, Figure.THOUSANDS, Figure.CPU_EACH)
                .roundsOf(1)
                .run(program, Shape.of(1_000), RDS_JGROUPS_TCP, RDS_JGROUPS_SHM, JGROUPS_TCP)
                .target("rds-jgroups-tcp", 1, "jgroups-tcp")
                .target("rds-jgroups-shm", 1.3, "jgroups-tcp");
    }

    private static Row nettyStream(String name, String title, Figure figure, int bytes) {
        return new Row(name, title, figure, Figure.LOST)
                .inJvmsOf("netty-stream")
                .run(FLOOD, Shape.of(bytes), RDS_NETTY_TCP, RDS_NETTY_SHM, NETTY_NIO_UDP, NETTY_NIO_TCP)
                .target("rds-netty-tcp", 5, "netty-nio-udp")
                .target("rds-netty-shm", 5, "netty-nio-udp")
                .target("rds-netty-tcp", 1, "netty-nio-tcp")
                .target("rds-netty-shm", 1, "netty-nio-tcp");
    }

    private static Group others() {
        return new Group(
                "others",
                "Other traffic",
                new Row("remote-1m", "1 MiB remote writes", Figure.BANDWIDTH)
                        .run("-writes", new RemoteWrites(), Shape.of(1 << 20), OURS)
                        .run("-stream", FLOOD, Shape.of(1 << 20), OURS)
                        .target("rds-tcp-writes", 0.8, "rds-tcp-stream"),
                new Row("new-packets", "A new DatagramPacket for every call", Figure.RATE)
                        .run("-new", FLOOD, Shape.of(SMALL, Trait.NEW_PACKETS), OURS)
                        .run("-reused", FLOOD, Shape.of(SMALL), OURS)
                        .target("rds-tcp-new", 0.5, "rds-tcp-reused")
                        .target("rds-shm-new", 0.5, "rds-shm-reused"),
                levelWithNetty("threads", "Four threads on one socket", Shape.of(SMALL, Trait.FOUR_THREADS)),
                levelWithNetty(
                        "fan-out", "One socket to 100 in turn", Shape.of(SMALL).withSockets(1, 100)),
                levelWithNetty("fan-in", "100 sockets into one", Shape.of(SMALL).withSockets(100, 1)),
                paced("paced-10k", "A steady 10,000 a second", 10_000),
                paced("paced-100k", "A steady 100,000 a second", 100_000),
                tenfold("peers", "10 and 100 peer nodes")
                        .run("-1x", new Flood(true), peers(10), OURS)
                        .run("-10x", new Flood(true), peers(100), OURS),
                tenfold("backlog", "Backlogs of 30,000 and 300,000")
                        .run("-1x", new Backlog(30_000), backlog(), OURS)
                        .run("-10x", new Backlog(300_000), backlog(), OURS),
                tls("tls-64", "64-byte stream, mutual TLS", Figure.RATE, SMALL),
                tls("tls-1k", "1 KiB stream, mutual TLS", Figure.BANDWIDTH, 1 << 10),
                new Row("idle", "Two idle nodes", Figure.IDLE_CPU)
                        .run(new Idle(), Shape.of(SMALL), OURS)
                        .limit(Figure.IDLE_CPU, "rds-tcp", 1)
                        .limit(Figure.IDLE_CPU, "rds-shm", 1));
    }

    private static Row steady(String name, String title, Figure figure, int bytes) {
        return new Row(name, title, figure, Figure.ALLOCATED, Figure.LOST)
                .inJvmsOf("stream")
                .run(FLOOD, Shape.of(bytes), OURS)
                .run(FLOOD, Shape.of(bytes), AERON)
                .run(FLOOD, Shape.of(bytes), NETTY, JEROMQ, NIO_SPINNING)
                .run(FLOOD, Shape.of(Math.min(bytes, LARGEST_UDP)), UDP);
    }

    private static Row early(String name, String title, Figure figure, int bytes) {
        return new Row(name, title, figure)
                .after(WarmUp.everyRound(1.5))
                .run(FLOOD, Shape.of(bytes), OURS)
                .run(FLOOD, Shape.of(bytes), AERON);
    }

    private static Row besideUdp(String name, String title, Workload workload, double multiple) {
        return new Row(name, title, Figure.MEDIAN, Figure.P99, Figure.CPU_EACH)
                .after(WarmUp.once(3))
                .run(workload, Shape.of(SMALL), RDS_TCP, RDS_SHM, UDP)
                .target("rds-tcp", multiple, "udp")
                .target("rds-shm", multiple, "udp");
    }

    private static Row trickle(String name, String title, int perSecond) {
        return besideUdp(name, title, new Trickle(perSecond), 1.15)
                .target(Figure.P99, "rds-tcp", 3, "udp")
                .target(Figure.P99, "rds-shm", 3, "udp");
    }

    private static Row busyRoundTrip() {
        Shape shape = Shape.of(SMALL, Trait.ROUND_TRIPS, Trait.BUSY_POLL);
        return new Row("round-trip-busy", "Round trip, busy polling", Figure.MEDIAN, Figure.P99)
                .run(new RoundTrips(), shape, OURS)
                .run(new RoundTrips(), shape, AERON)
                .run(new RoundTrips(), shape, NETTY, NIO_SPINNING)
                .target("rds-tcp", 1.2, "nio-spinning")
                .target("rds-shm", 2.5, "aeron-ipc");
    }

    private static Row defaultRoundTrip() {
        Shape shape = Shape.of(SMALL, Trait.ROUND_TRIPS);
        return new Row(
                        "round-trip-default",
                        "Round trip, defaults",
                        Figure.MEDIAN,
                        Figure.P99,
                        Figure.ALLOCATED,
                        Figure.ACK_ONLY)
                .run(new RoundTrips(), shape, RDS_TCP, RDS_SHM, AERON_UDP_SHARED, NETTY, JEROMQ, NIO_BLOCKING, UDP)
                .target("rds-tcp", 1.1, "udp")
                .target("rds-tcp", 0.7, "nio-blocking")
                .target("rds-shm", 1.0 / 15, "udp")
                .limit(Figure.ALLOCATED, "rds-tcp", 1)
                .limit(Figure.ALLOCATED, "rds-shm", 1)
                .limit(Figure.ACK_ONLY, "rds-tcp", 0.1)
                .limit(Figure.ACK_ONLY, "rds-shm", 0.1);
    }

    private static Row levelWithNetty(String name, String title, Shape shape) {
        return new Row(name, title, Figure.RATE)
                .inJvmsOf("sockets")
                .run(FLOOD, shape, RDS_TCP, RDS_SHM, NETTY)
                .target("rds-tcp", 1, "netty")
                .target("rds-shm", 1, "netty");
    }

    private static Row paced(String name, String title, int perSecond) {
        return new Row(name, title, Figure.MEDIAN, Figure.P99)
                .inJvmsOf("paced")
                .run(new Paced(perSecond), Shape.of(SMALL), RDS_TCP, RDS_SHM, NETTY)
                .target("rds-tcp", 1, "netty")
                .target("rds-shm", 1, "netty")
                .target(Figure.P99, "rds-tcp", 1, "netty")
                .target(Figure.P99, "rds-shm", 1, "netty");
    }

    private static Row tenfold(String name, String title) {
        return new Row(name, title, Figure.TIME_PER_DATAGRAM, Figure.MEMORY)
                .target("rds-tcp-10x", 1.5, "rds-tcp-1x")
                .target("rds-shm-10x", 1.5, "rds-shm-1x")
                .target(Figure.MEMORY, "rds-tcp-10x", 10, "rds-tcp-1x")
                .target(Figure.MEMORY, "rds-shm-10x", 10, "rds-shm-1x");
    }

    private static Shape peers(int nodes) {
        return Shape.of(SMALL, Trait.NODE_PER_RECEIVER).withSockets(1, nodes);
    }

    private static Shape backlog() {
        return Shape.of(SMALL, Trait.DEEP_BACKLOG).withSockets(1, 2);
    }

    private static Row tls(String name, String title, Figure figure, int bytes) {
        return new Row(name, title, figure)
                .inJvmsOf("tls")
                .run(FLOOD, Shape.of(bytes, Trait.MUTUAL_TLS), RDS_TCP, NETTY)
                .target("rds-tcp", 1, "netty");
    }
}
