package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every datagram is delivered or reported, and the sender can wait for either. */
class FatesTest {
    private static final Duration SHORT = Duration.ofMillis(50);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final InetSocketAddress absent = Ports.freeAddress();
    private final List<Undelivered> reports = new CopyOnWriteArrayList<>();

    @Test
    void aFlushThatTimesOutCancelsNothing() throws IOException {
        RdsSocket sender = listened(nodes.node());
        Nodes.send(sender, absent, "early");

        assertThatThrownBy(() -> sender.flush(SHORT))
                .isInstanceOf(SocketTimeoutException.class)
                .hasMessageContaining(absent.toString());
        assertThat(sender.pendingBytes(absent)).isEqualTo("early".length() + 16);

        assertThat(Nodes.receive(Nodes.bind(nodes.node(), absent)).text()).isEqualTo("early");
        sender.flush(Await.DEADLINE);
        assertThat(sender.pendingBytes(absent)).isZero();
        assertThat(reports).isEmpty();
    }

    @Test
    void aFlushHearsOnceOfALossFromLongAgo() throws IOException {
        RdsSocket sender = listened(nodes.node(builder -> builder.deliveryTimeout(SHORT)));
        Nodes.send(sender, absent, "lost");
        Await.until("the report", () -> !reports.isEmpty());

        assertThatThrownBy(() -> sender.flush(Await.DEADLINE)).isInstanceOfSatisfying(UndeliveredException.class, e -> {
            assertThat(e.destination()).isEqualTo(absent);
            assertThat(e.reason()).isEqualTo(Undelivered.Reason.TIMED_OUT);
            assertThat(e.mayHaveArrived()).isFalse();
        });
        sender.flush(Await.DEADLINE);
    }

    @Test
    void cancellingReportsInOrderBeforeTheFutureFailsAndMarksTheGap() throws Exception {
        RdsSocket sender = listened(nodes.node());
        Nodes.send(sender, absent, "1");
        Nodes.send(sender, absent, "2");
        CompletableFuture<Void> delivered = sender.whenDelivered(absent);

        assertThat(sender.cancelSentTo(absent)).isEqualTo(2);

        assertThatThrownBy(delivered::get).hasCauseInstanceOf(UndeliveredException.class);
        assertThat(reports).extracting(FatesTest::text).containsExactly("1", "2");
        assertThat(reports)
                .allMatch(report -> report.reason() == Undelivered.Reason.CANCELLED && !report.mayHaveArrived());
        RdsSocket receiver = Nodes.bind(nodes.node(), absent);
        Nodes.send(sender, absent, "3");
        Nodes.send(sender, absent, "4");
        assertThat(Nodes.receive(receiver).followsGap()).isTrue();
        assertThat(Nodes.receive(receiver).followsGap()).isFalse();
        sender.whenDelivered(absent).get();
    }

    @Test
    void aFullFlowRefusesWaitsOrTimesOutAndAcceptsNothing() throws Exception {
        RdsSocket sender = listened(nodes.node());
        sender.setSendBufferSize(1);
        sender.send(ByteBuffer.allocate(1_000_000), absent); // An empty flow admits any one datagram.
        ByteBuffer next = ByteBuffer.allocate(10);
        sender.setSendTimeout(SHORT);

        assertThat(sender.trySend(next, absent)).isFalse();
        assertThatThrownBy(() -> sender.send(next, absent)).isInstanceOf(SocketTimeoutException.class);
        CompletableFuture<Void> writable = sender.whenWritable(absent, 10);

        assertThat(next.position()).isZero();
        assertThat(sender.pendingBytes(absent)).isEqualTo(1_000_016);
        assertThat(writable).isNotDone();
        RdsSocket receiver = Nodes.bind(nodes.node(), absent);
        writable.get();
        assertThat(sender.trySend(next, absent)).isTrue();
        assertThat(Nodes.receive(receiver).text()).hasSize(1_000_000);
    }

    @Test
    void aDatagramOverThePeersLimitIsReportedAndTheOthersArrive() throws IOException {
        RdsSocket sender = listened(nodes.node());
        RdsSocket receiver = Nodes.bind(nodes.node(builder -> builder.maxDatagramBytes(20_000)));
        InetSocketAddress to = Nodes.addressOf(receiver);

        Nodes.send(sender, to, "before");
        sender.send(ByteBuffer.allocate(300_000), to);
        Nodes.send(sender, to, "x".repeat(20_000));
        sender.send(ByteBuffer.allocate(20_001), to);
        Nodes.send(sender, to, "y".repeat(16_000));
        Nodes.send(sender, to, "z".repeat(16_000));

        assertThat(List.of(
                        Nodes.receive(receiver),
                        Nodes.receive(receiver),
                        Nodes.receive(receiver),
                        Nodes.receive(receiver)))
                .extracting(received -> received.text().length() + " " + received.followsGap())
                .containsExactly("6 false", "20000 true", "16000 true", "16000 false");
        sender.close();
        assertThat(reports).extracting(report -> report.payload().remaining()).containsExactly(300_000, 20_001);
        assertThat(reports)
                .allMatch(report -> report.reason() == Undelivered.Reason.TOO_LARGE && !report.mayHaveArrived());
    }

    @Test
    void withoutAListenerALossIsCountedAndLoggedOnce() throws Exception {
        RdsNode node = nodes.node();
        RdsSocket sender = Nodes.bind(node);
        for (int i = 0; i < 10_000; i++) {
            Nodes.send(sender, absent, "nobody hears this");
        }

        sender.closeAsync().get();
        node.close();

        assertThat(node.stats().counter("datagrams_undelivered")).isEqualTo(10_000);
        assertThat(nodes.log().messages(Level.WARNING))
                .singleElement()
                .asString()
                .contains(absent.toString(), "did not arrive");
    }

    @Test
    void aListenerThatThrowsStillHearsOfTheRest() throws IOException {
        RdsSocket sender = Nodes.bind(nodes.node());
        sender.onUndelivered(report -> {
            reports.add(report);
            throw new Nodes.Expected();
        });
        Nodes.send(sender, absent, "1");
        Nodes.send(sender, absent, "2");

        sender.close();

        assertThat(reports).extracting(FatesTest::text).containsExactly("1", "2");
    }

    private RdsSocket listened(RdsNode node) throws IOException {
        RdsSocket socket = Nodes.bind(node);
        socket.onUndelivered(reports::add);
        return socket;
    }

    private static String text(Undelivered report) {
        return StandardCharsets.UTF_8.decode(report.payload()).toString();
    }
}
