package io.rds4j.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Transport;
import io.rds4j.compatibility.Peer.Answer;
import io.rds4j.fixtures.FaultyRelay;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Nodes of release 0.1.0 and of this version talk to each other, as they do during a rolling upgrade. */
class MixedVersionsTest {
    /** JVMs take longer to start than these tests to run, so one that has passed a test serves the next. */
    private static final Map<String, Peer> IDLE = new HashMap<>();

    @TempDir
    static Path statsDirectory;

    private final Map<String, Peer> inUse = new HashMap<>();
    private final Map<Peer, String> ports = new HashMap<>();

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0}, {1} dials")
    @CsvSource({"TCP, OLD", "TCP, NEW", "SHARED_MEMORY, OLD", "SHARED_MEMORY, NEW"})
    @interface EachWay {}

    @AfterEach
    void endThoseThatFailed() {
        inUse.values().forEach(Peer::close);
    }

    @AfterAll
    static void endAll() {
        IDLE.values().forEach(Peer::close);
    }

    @EachWay
    void smallAndLargeDatagramsCrossBothWays(Transport transport, Version dialling) {
        Peer dialler = open(dialling, transport);
        Peer listener = open(dialling.other(), transport);

        dialler.call("ping", ports.get(listener));
        exchange(dialler, listener, ports.get(listener), Traffic.SMALL, "steadily");
        exchange(dialler, listener, ports.get(listener), Traffic.LARGE, "steadily");

        assertThat(dialler.counter("links_opened")).isOne();
        assertThat(dialler.call("transports")).isEqualTo(List.of(transport).toString());
        closeCleanly();
    }

    @EachWay
    void aSlowReaderPausesItsSenderAndLosesNothing(Transport transport, Version dialling) {
        Peer sender = open(dialling, transport);
        Peer reader = open(dialling.other(), transport);
        reader.call("shrink");

        Answer sent = sender.start("send", Traffic.MIXED, ports.get(reader));
        sender.call("await-paused");
        reader.call("receive", Traffic.MIXED, 1, "slowly");
        sent.await();

        assertThat(sender.counter("links_opened")).isOne();
        closeCleanly();
    }

    @EachWay
    void bothEndsResetTheLinkUnderTraffic(Transport transport, Version dialling) {
        Peer dialler = open(dialling, transport);
        Peer listener = open(dialling.other(), transport);

        exchange(dialler, listener, ports.get(listener), Traffic.MIXED, "resetting");
        exchange(dialler, listener, ports.get(listener), Traffic.LARGE, "resetting");

        assertThat(dialler.counter("links_opened")).isGreaterThan(1);
        closeCleanly();
    }

    @ParameterizedTest(name = "{0} dials")
    @EnumSource
    void aRelayCutsTheLinkAtAnyByte(Version dialling) throws IOException {
        Peer dialler = open(dialling, Transport.TCP);
        Peer listener = open(dialling.other(), Transport.TCP);
        var target = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(ports.get(listener)));

        try (FaultyRelay relay = FaultyRelay.to(target)) {
            relay.resetAtRandom(7, 32 << 20);
            exchange(dialler, listener, relay.address().getPort(), Traffic.MIXED, "steadily");

            assertThat(relay.resets()).isPositive();
            closeCleanly();
        }
    }

    @EachWay
    void remoteMemoryIsReadWrittenAndUpdated(Transport transport, Version dialling) {
        Peer user = open(dialling, transport);
        Peer owner = open(dialling.other(), transport);

        assertThat(user.call("use-region", ports.get(owner), owner.call("grant")))
                .isEqualTo("ACCESS_DENIED");

        assertThat(owner.call("check-region")).isEqualTo("42");
        closeCleanly();
    }

    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHARED_MEMORY"})
    void oneNewSocketIsFedByBothVersionsAtOnce(Transport transport) {
        Peer reader = open(Version.NEW, transport);
        List<Peer> senders = List.of(open(Version.OLD, transport), open(Version.NEW, transport));
        reader.call("shrink");

        for (Traffic traffic : List.of(Traffic.MIXED, Traffic.LARGE)) {
            List<Answer> sent = new ArrayList<>();
            senders.forEach(sender -> sent.add(sender.start("send", traffic, ports.get(reader))));
            senders.get(0).call("await-paused");
            reader.call("receive", traffic, senders.size(), "slowly");
            sent.forEach(Answer::await);
        }

        assertThat(reader.call("transports")).isEqualTo(List.of(transport).toString());
        closeCleanly();
    }

    /** The listener sends its own stream back over the dialler's connection, while it receives. */
    private static void exchange(Peer dialler, Peer listener, Object port, Traffic traffic, String manner) {
        List.of(
                        dialler.start("send", traffic, port),
                        listener.start("receive", traffic, 1, manner),
                        listener.start("answer", traffic),
                        dialler.start("receive", traffic, 1, manner))
                .forEach(Answer::await);
    }

    private Peer open(Version version, Transport transport) {
        String name = version + (inUse.containsKey(version.name()) ? " too" : "");
        Peer peer = IDLE.containsKey(name) ? IDLE.remove(name) : new Peer(version, statsDirectory);
        inUse.put(name, peer);
        ports.put(peer, peer.call("open", transport));
        return peer;
    }

    private void closeCleanly() {
        for (Peer peer : inUse.values()) {
            assertThat(peer.counter("protocol_errors")).isZero();
            assertThat(peer.counter("datagrams_undelivered")).isZero();
            assertThat(peer.call("close")).as("datagrams left over").isEqualTo("0");
        }
        IDLE.putAll(inUse);
        inUse.clear();
    }
}
