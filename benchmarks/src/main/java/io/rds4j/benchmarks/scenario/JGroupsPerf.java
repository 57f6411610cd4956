package io.rds4j.benchmarks.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jgroups.tests.perf.MPerf;
import org.jgroups.tests.perf.UPerf;
import org.jgroups.util.Util;

/** JGroups' own two benchmarks, with their defaults, in a cluster of two members that both send. */
public enum JGroupsPerf implements Scenario {
    UPERF,
    MPERF;

    private static final Pattern RDS = Pattern.compile("<io\\.rds4j\\.jgroups\\.RDS\\s[^>]*/>");
    private static final Pattern TCP = Pattern.compile("<TCP\\s[^>]*/>");

    /** What the two programs have in common, without their menus. */
    private interface Member {
        void join(String stack, String name) throws Throwable;

        int clusterSize();

        /** Returns how many calls this member made, or messages it received. */
        long run(int seconds) throws Throwable;
    }

    @Override
    public Player open(Seat seat) throws IOException {
        System.setOut(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8)); // They print as they go.
        Logger.getLogger("").setLevel(Level.WARNING);
        Member member = this == UPERF ? new Calling() : new Multicasting();
        int port;
        try (var probe = new ServerSocket(0, 1, Sockets.loopback(0).getAddress())) {
            port = probe.getLocalPort();
        }
        if (!seat.sender()) {
            join(member, seat, port, "" + port);
        }
        return new Player() {
            @Override
            public String address() {
                return "" + port;
            }

            @Override
            public void connect(String founderPort) throws IOException {
                if (seat.sender()) {
                    join(member, seat, port, founderPort);
                }
            }

            @Override
            public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws IOException {
                long startNanos = System.nanoTime();
                double count;
                try {
                    count = (double) member.run((int) Math.max(1, TimeUnit.NANOSECONDS.toSeconds(roundNanos)));
                } catch (Throwable e) {
                    throw new IOException(e);
                }
                if (member.clusterSize() != 2) {
                    throw new IOException("the members did not stay in one cluster");
                }
                return Map.of(
                        Figure.THOUSANDS, count * 1e6 / (System.nanoTime() - startNanos), Figure.DATAGRAMS, count);
            }
        };
    }

    private static void join(Member member, Seat seat, int port, String founderPort) throws IOException {
        System.setProperty("jgroups.tcpping.initial_hosts", "127.0.0.1[" + founderPort + "]");
        System.setProperty("jgroups.tcp.port_range", "0");
        // The founder has nobody to find, and the other must not give up and found its own.
        System.setProperty("jgroups.join_timeout", seat.sender() ? "20s" : "100ms");
        System.setProperty("tcp-nodelay", "true");
        String name = seat.sender() ? "joiner" : "founder";
        Path stack = Files.writeString(seat.scratch().resolve(name + ".xml"), stack(seat.contender(), port));
        try {
            member.join(stack.toString(), name);
        } catch (Throwable e) {
            throw new IOException(e);
        }
    }

    /** Our ready stack, on loopback alone. For the peer, its transport is replaced with JGroups' ready one. */
    private static String stack(Contender contender, int port) throws IOException {
        String stack = resource("rds.xml");
        if (contender == Contender.JGROUPS_TCP) {
            stack = find(RDS, stack)
                    .replaceFirst(Matcher.quoteReplacement(
                            find(TCP, resource("tcp-default.xml")).group()));
        }
        stack = set(stack, "bind_addr", "127.0.0.1");
        stack = set(stack, "bind_port", "" + port);
        return set(stack, "diag.enabled", "false");
    }

    private static String set(String stack, String attribute, String value) throws IOException {
        return find(Pattern.compile(Pattern.quote(attribute) + "=\"[^\"]*\""), stack)
                .replaceFirst(attribute + "=\"" + value + "\"");
    }

    private static Matcher find(Pattern pattern, String stack) throws IOException {
        Matcher matcher = pattern.matcher(stack);
        if (!matcher.find()) {
            throw new IOException("a ready stack no longer has " + pattern);
        }
        return matcher;
    }

    private static String resource(String name) throws IOException {
        try (var in = Objects.requireNonNull(ClassLoader.getSystemResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static final class Calling extends UPerf implements Member {
        @Override
        public void join(String stack, String name) throws Throwable {
            init(stack, name, null, 0, true, !Util.virtualThreadsAvailable()); // As its main method does.
        }

        @Override
        public int clusterSize() {
            return view.size();
        }

        @Override
        public long run(int seconds) throws Throwable {
            time = seconds;
            startTest();
            return num_reads.sum() + num_writes.sum();
        }
    }

    private static final class Multicasting extends MPerf implements Member {
        Multicasting() throws IOException {}

        @Override
        public void join(String stack, String name) throws Exception {
            start(stack, name, true);
        }

        @Override
        public int clusterSize() {
            return channel.getView().size();
        }

        @Override
        public long run(int seconds) {
            time = seconds;
            Object result = sendMessages(true);
            return (Long) Util.getField(Util.getField(result.getClass(), "msgs"), result);
        }
    }
}
