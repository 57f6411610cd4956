package io.rds4j;

import static io.rds4j.LinuxWire.MAP;
import static io.rds4j.LinuxWire.RESENT;
import static io.rds4j.LinuxWire.header;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.LinuxWire.Frame;
import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of Linux's RDS over TCP that a real kernel cannot be made to show on demand. */
class LinuxTcpWireTest {
    private static final int MIB = 1024 * 1024;
    private static final int OURS = 4000;
    private static final int THEIRS = 5000;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final LinuxLoopback addresses = new LinuxLoopback();
    private final InetAddress bystanderIp = addresses.next();
    private final InetAddress peerIp = addresses.next();
    private final InetAddress ownIp = addresses.next();
    private final InetAddress largerIp = addresses.next();
    private final InetSocketAddress peer = new InetSocketAddress(peerIp, THEIRS);
    private RdsNode node;
    private RdsSocket socket;

    @Test
    void aLinkBeginsWithTheWholeMapAndProbesAreAnsweredWithOnePath() throws IOException {
        start(builder -> builder);
        try (LinuxWire wire = call()) {
            wire.write(header(1, 1, 0, 0, 0).putInt(32, 0x05000800), new byte[0]);

            assertThat(wire.read().header())
                    .isEqualTo(header(0, 0, 0, MAP, 8192).clear());
            Frame probe = wire.read();
            Frame reply = wire.read();

            assertThat(hexAfterSequence(probe)).isEqualTo(zeros(12) + "00010000" + zeros(8) + "050001" + zeros(13));
            assertThat(hexAfterSequence(reply)).isEqualTo(zeros(12) + "00000001" + zeros(8) + "050001" + zeros(13));
            assertThat(reply.sequence()).isEqualTo(probe.sequence() + 1);
        }
    }

    @Test
    void onlyAFlaggedOldNumberIsADuplicateAndThatOutlivesTheLink() throws IOException {
        start(builder -> builder);
        try (LinuxWire first = call()) {
            first.send(7, THEIRS, OURS, 0, "seven");
            assertThat(receive(socket).text()).isEqualTo("seven");
        }
        try (LinuxWire second = call()) {
            second.send(7, THEIRS, OURS, RESENT, "duplicate")
                    .send(9, THEIRS, OURS, RESENT, "after a gap")
                    .send(1, THEIRS, OURS, 0, "restarted")
                    .send(2, THEIRS, OURS, RESENT, "new since then");

            assertThat(receive(socket).text()).isEqualTo("after a gap");
            assertThat(receive(socket).text()).isEqualTo("restarted");
            assertThat(receive(socket).text()).isEqualTo("new since then");
            assertThat(counter("duplicates_discarded")).isOne();
        }
    }

    @Test
    void aResendKeepsItsNumberComesFirstAndIsSettledOnlyByItsOwnPong() throws IOException {
        start(builder -> builder);
        Frame original;
        Frame oldBarrier;
        try (LinuxWire first = call()) {
            awaitMap();
            send(socket, peer, "twice");
            original = first.skipTo(Frame::isData);
            oldBarrier = first.skipTo(Frame::isBarrier);
        }
        try (LinuxWire second = call()) {
            Frame resent = second.skipTo(frame -> frame.flags() != MAP);
            Frame barrier = second.skipTo(Frame::isBarrier);
            second.send(1, 0, oldBarrier.from(), 0, "").send(2, 0, 1, 0, "").send(3, THEIRS, OURS, 0, "no news");
            receive(socket);

            assertThat(original.flags()).isZero();
            assertThat(resent.flags()).isEqualTo(RESENT);
            assertThat(resent.sequence()).isEqualTo(original.sequence());
            assertThat(resent.payload()).isEqualTo(original.payload());
            assertThat(socket.pendingBytes(peer)).isPositive();
            second.send(4, 0, barrier.from(), 0, "");
            socket.flush(Await.DEADLINE);
        }
    }

    @Test
    void whatWasWrittenMayHaveArrivedAndWhatWaitedForAFirstFrameDidNot() throws Exception {
        start(builder -> builder);
        BlockingQueue<Boolean> mayHaveArrived = new LinkedBlockingQueue<>();
        socket.onUndelivered(report -> mayHaveArrived.add(report.mayHaveArrived()));
        try (LinuxWire first = call()) {
            awaitMap();
            send(socket, peer, "written");
            first.skipTo(Frame::isData);
        }
        try (LinuxWire unconfirmed = LinuxWire.call(peerIp, ownIp)) {
            unconfirmed.read();
            send(socket, peer, "never written");
            socket.cancelSentTo(peer);
            assertThat(mayHaveArrived.take()).isTrue();
            assertThat(mayHaveArrived.take()).isFalse();

            send(socket, peer, "next");
            Frame next = unconfirmed.sendEmptyMap().skipTo(Frame::isData);
            assertThat(next.payload().array()).asString().isEqualTo("next");
            assertThat(next.header().getInt(26)).as("padding").isZero();
            socket.cancelSentTo(peer);
        }
    }

    @Test
    void whatAKernelIgnoresIsIgnored() throws IOException {
        start(builder -> builder.maxDatagramBytes(100_000));
        try (LinuxWire wire = call()) {
            wire.send(0, 0, 0, MAP, "not a map")
                    .send(1, THEIRS, OURS + 1, 0, "unbound port")
                    .send(2, 0, 0, 0, "")
                    .write(header(3, THEIRS, OURS, 0, 100_001), new byte[100_001])
                    .write(
                            header(4, THEIRS, OURS, 0xF0, 1)
                                    .putLong(8, 99)
                                    .putLong(25, -1)
                                    .put(32, (byte) 0x7F),
                            new byte[] {'x'});

            assertThat(receive(socket)).extracting("text", "followsGap").containsExactly("x", false);
            assertThat(counter("datagrams_discarded")).isEqualTo(2);
            assertThat(counter("links_lost")).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {MIB + 1, Integer.MIN_VALUE, -1})
    void anImpossibleLengthCostsOnlyItsLink(int length) throws IOException {
        start(builder -> builder);
        try (LinuxWire bystander = LinuxWire.call(bystanderIp, ownIp);
                LinuxWire wire = call()) {
            wire.write(header(1, THEIRS, OURS, 0, length), new byte[0]).awaitEnd();
            bystander.send(1, THEIRS, OURS, 0, "unharmed");

            assertThat(receive(socket).text()).isEqualTo("unharmed");
            assertThat(counter("protocol_errors")).isOne();
            assertThat(counter("links_lost")).isOne();
        }
    }

    @Test
    void pongsForAPeerThatDoesNotReadAreCapped() throws IOException {
        start(builder -> builder);
        try (LinuxWire wire = call()) {
            ByteBuffer pings = ByteBuffer.allocate(48 * 2000);
            while (pings.hasRemaining()) {
                pings.put(header(1, THEIRS, 0, 0, 0).clear());
            }
            for (int bursts = 0; bursts < 1000 && counter("pings_unanswered") == 0; bursts++) {
                wire.write(header(1, THEIRS, 0, 0, 0), pings.array());
            }
            wire.send(2, THEIRS, OURS, 0, "still there");

            assertThat(receive(socket).text()).isEqualTo("still there");
            assertThat(counter("pings_unanswered")).isPositive();
        }
    }

    @Test
    void aLinkThatIsHeldBackIsReadToItsEndBeforeItsReplacement() throws IOException {
        start(builder -> builder.bufferBytes(MIB));
        try (LinuxWire first = call()) {
            for (int i = 1; i <= 3; i++) {
                first.write(header(i, THEIRS, OURS, 0, 100_000), new byte[100_000]); // A socket's share is now used up.
            }
            first.send(4, THEIRS, OURS, 0, "held");
            Await.until("the link to be held back", () -> counter("links_held_back") > 0);
            first.skipTo(frame -> frame.flags() == MAP && frame.payload().get(OURS / 8) == 1 << (OURS % 8));
            try (LinuxWire second = call()) {
                second.send(5, THEIRS, OURS, 0, "replacement");

                for (int i = 1; i <= 3; i++) {
                    assertThat(receive(socket).text()).hasSize(100_000);
                }
                assertThat(receive(socket).text()).isEqualTo("held");
                assertThat(receive(socket).text()).isEqualTo("replacement");
            }
        }
    }

    @Test
    void aResetReadsWhatThePeerSendsUntilItNotices() throws IOException {
        start(builder -> builder);
        try (LinuxWire wire = call()) {
            awaitMap();
            node.resetLinks();
            wire.awaitEnd();
            wire.send(1, THEIRS, OURS, 0, "crossed the reset");

            assertThat(receive(socket).text()).isEqualTo("crossed the reset");
        }
    }

    @Test
    void aSilentLinkIsDroppedAndItsBacklogReported() throws IOException {
        start(builder -> builder.silenceTimeout(Duration.ofMillis(400)).deliveryTimeout(Duration.ofSeconds(2)));
        try (LinuxWire wire = call()) {
            send(socket, peer, "unanswered");
            wire.awaitEnd();

            assertThatThrownBy(() -> socket.flush(Await.DEADLINE)).isInstanceOf(UndeliveredException.class);
            assertThat(counter("links_silent")).isOne();
        }
    }

    @Test
    void aPeerThatKeepsSendingButAnswersNoPingHasOurBacklogReported() throws IOException {
        start(builder -> builder.deliveryTimeout(Duration.ofMillis(400)));
        BlockingQueue<Undelivered> reports = new LinkedBlockingQueue<>();
        socket.onUndelivered(reports::add);
        try (LinuxWire wire = call()) {
            awaitMap();
            send(socket, peer, "unanswered");
            wire.skipTo(Frame::isData);
            Await.until("a report", () -> {
                wire.send(1, THEIRS, OURS, 0, "chatter");
                receive(socket);
                return !reports.isEmpty();
            });

            assertThat(reports.remove())
                    .extracting("reason", "mayHaveArrived")
                    .containsExactly(Undelivered.Reason.TIMED_OUT, true);
        }
    }

    @Test
    void theSmallerAddressCallsBackAKnockAndRedialsWithNothingToSend() throws IOException {
        start(builder -> builder);
        try (ServerSocket listener = new ServerSocket(LinuxWire.PORT, 8, largerIp);
                LinuxWire knock = LinuxWire.call(largerIp, ownIp)) {
            listener.setSoTimeout((int) Await.DEADLINE.toMillis());
            knock.awaitEnd();

            for (int sequence = 1; sequence <= 2; sequence++) {
                try (LinuxWire wire = new LinuxWire(listener.accept())) {
                    wire.sendEmptyMap().send(sequence, THEIRS, OURS, 0, "called");
                    assertThat(receive(socket).source()).isEqualTo(new InetSocketAddress(largerIp, THEIRS));
                }
            }
        }
    }

    @Test
    void theAllowListHoldsInBothDirections() throws IOException {
        start(builder -> builder.allowList(bystanderIp.getHostAddress()).deliveryTimeout(Duration.ofMillis(300)));
        try (LinuxWire stranger = LinuxWire.call(peerIp, ownIp)) {
            stranger.awaitEnd();
        }
        send(socket, peer, "not allowed");

        assertThatThrownBy(() -> socket.flush(Await.DEADLINE)).hasMessageContaining("allow list");
        assertThat(counter("connections_opened")).isZero();
    }

    private void start(UnaryOperator<RdsNode.Builder> settings) throws IOException {
        node = nodes.node(
                builder -> settings.apply(builder.transport(Transport.LINUX_TCP).silenceTimeout(Await.DEADLINE)));
        socket = Nodes.bind(node, new InetSocketAddress(ownIp, OURS));
    }

    private LinuxWire call() throws IOException {
        return LinuxWire.call(peerIp, ownIp).sendEmptyMap();
    }

    private void awaitMap() {
        Await.until("the peer's map", () -> counter("congestion_maps_received") > 0);
    }

    private long counter(String name) {
        return node.stats().counter(name);
    }

    private static String hexAfterSequence(Frame frame) {
        return HexFormat.of().formatHex(frame.header().array(), 8, 48);
    }

    private static String zeros(int bytes) {
        return "00".repeat(bytes);
    }
}
