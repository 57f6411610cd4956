package io.rds4j.transport.internal.dialect.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.LoneEngine;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.security.AllowList;
import io.rds4j.transport.internal.security.Security;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The delivery timeout over TCP, in virtual time, with a kernel that keeps sending while its pongs stay away. */
class LatePongsTest {
    private static final InetSocketAddress OWN = ScriptedRdma.OWN;
    private static final InetSocketAddress PEER = ScriptedRdma.PEER;

    private final Limits limits = LoneEngine.limits(false);
    private final Counters counters = new Counters();
    private final LoneEngine node = new LoneEngine(limits, counters);
    private final Settings settings = new Settings(
            limits, TransportKind.LINUX_TCP, false, null, new Security(AllowList.EVERYONE, null, null), "test", 0);
    private final LinuxSupervisor path =
            new LinuxDialect(node.engine, null, settings).pathForCaller(new Ends(OWN.getAddress(), PEER.getAddress()));
    private final Endpoint endpoint = node.engine.bind(OWN, node);
    private final List<Integer> pingPorts = new ArrayList<>();

    @Test
    void aPeerThatHasAnsweredBeforeIsWaitedForEvenOnANewLink() throws IOException {
        connect();
        answerLastPing();
        connect();
        send();

        chatterFor(4 * limits.deliveryTimeoutNanos());
        answerLastPing();

        assertThat(counters.get(Counter.LINKS_OPENED)).isEqualTo(2);
        assertThat(counters.get(Counter.DATAGRAMS_UNDELIVERED)).isZero();
        assertThat(counters.get(Counter.DATAGRAMS_ACKNOWLEDGED)).isOne();
    }

    @Test
    void aPeerThatHasNeverAnsweredTimesOutAndIsAskedUntilItDoes() throws IOException {
        connect();
        for (int timeouts = 1; timeouts <= 40; timeouts++) { // More than there is room for unanswered pings.
            send();
            chatterFor(limits.deliveryTimeoutNanos() + limits.heartbeatNanos());
            assertThat(counters.get(Counter.DATAGRAMS_UNDELIVERED)).isEqualTo(timeouts);
        }

        send();
        chatterFor(2 * limits.heartbeatNanos());
        answerLastPing();

        assertThat(counters.get(Counter.LINKS_OPENED)).isOne();
        assertThat(counters.get(Counter.DATAGRAMS_ACKNOWLEDGED)).isOne();
    }

    @Test
    void moreLatePongsThanAreRememberedStillSettleEverything() throws IOException {
        connect();
        for (int i = 0; i < 40; i++) {
            send();
            path.connection().sendBarrier();
            settle();
        }
        assertThat(pingPorts).hasSizeGreaterThan(40);

        for (int port : List.copyOf(pingPorts)) {
            arrive(RdsPorts.PING, port);
        }

        assertThat(counters.get(Counter.DATAGRAMS_ACKNOWLEDGED)).isEqualTo(40);
    }

    private void connect() throws IOException {
        path.onCall(new Attempt() {
            @Override
            public Link poll() {
                return new PingCollector();
            }

            @Override
            public void close() {}
        });
        settle();
        chatterFor(1);
    }

    private void send() {
        endpoint.flowTo(PEER).backlog().append(new byte[1], 0, 1);
        settle();
    }

    private void chatterFor(long nanos) throws IOException {
        for (long leftNanos = nanos; leftNanos > 0; leftNanos -= limits.heartbeatNanos()) {
            arrive(PEER.getPort(), OWN.getPort() + 1);
            node.runAfter(limits.heartbeatNanos());
        }
    }

    private void answerLastPing() throws IOException {
        arrive(RdsPorts.PING, pingPorts.get(pingPorts.size() - 1));
    }

    private void arrive(int sourcePort, int destinationPort) throws IOException {
        Header header = new Header().sequence(1).ports(sourcePort, destinationPort);
        assertThat(path.connection().admit(header)).isTrue();
        path.connection().onFrame(header, new SafeBuffer(new byte[0]), 0, 0);
        path.connection().requestTransmit();
        settle();
    }

    private void settle() {
        node.runAfter(0);
        while (!node.dials.isEmpty()) {
            path.onDial(node.dials.remove());
        }
        node.runAfter(0);
    }

    /** Takes every message at once, as a TCP connection with room would. */
    private final class PingCollector implements Link {
        @Override
        public void transmit() throws IOException {
            for (OutgoingFrame message = new OutgoingFrame(); path.connection().nextMessage(message); message.end()) {
                if (message.header().sourcePort() != RdsPorts.PING
                        && message.header().destinationPort() == RdsPorts.PING) {
                    pingPorts.add(message.header().sourcePort());
                }
            }
        }

        @Override
        public boolean poll() {
            return false;
        }

        @Override
        public boolean arm() {
            return true;
        }

        @Override
        public boolean pollsCheaply() {
            return false;
        }

        @Override
        public void acknowledgeWithin(long delayNanos) {}

        @Override
        public void abandonMessage() {}

        @Override
        public Usage usage() {
            return new Usage(0, 0, 1);
        }

        @Override
        public void close() {}
    }
}
