package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.SoftRoce;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a dialect with a handshake of its own, and no credits, needs from the connection manager. */
class ConnectionCases extends BareLink {
    private static final Shape DEEP = new Shape(1024, 4096, 0, true);

    ConnectionCases() throws IOException {}

    @Test
    void privateDataGoesBothWaysFromTheChosenSource() throws IOException {
        byte[] hello = QueuePairEnd.payload(1, 56);
        byte[] reply = QueuePairEnd.payload(2, 196);
        Connecting dialling = dial(DEEP, hello);

        CmListener.Request request = awaitRequest(dialling);
        assertThat(request.privateData()).startsWith(hello);
        assertThat(request.remoteAddress().getAddress()).isEqualTo(source);
        assertThat(request.localAddress()).isEqualTo(destination);
        listener.close();
        accept(dialling, request, DEEP, reply);

        assertThat(dialling.reply()).startsWith(reply);
        dialler.post(0, 4096);
        QueuePairEnd.runUntil(() -> acceptor.received().size() == 2, dialler, acceptor);
        assertThat(acceptor.received()).containsExactly(0, 4096);
    }

    @Test
    void aRefusalCarriesItsData() throws IOException {
        Connecting dialling = dial(DEEP, new byte[0]);

        awaitRequest(dialling).reject(new byte[] {1, 0, 0, 0});

        assertThatExceptionOfType(RejectedException.class)
                .isThrownBy(() -> Polling.until(dialling::poll))
                .matches(RejectedException::isFromListener)
                .satisfies(refusal -> assertThat(refusal.privateData()).startsWith(1, 0, 0, 0));
    }

    @Test
    void aTakenPortIsNamed() {
        assertThatIOException()
                .isThrownBy(() -> verbs.listen(destination, () -> {}))
                .withMessageContaining("10.77.0.2:18634");
    }

    /** It also shows that the adapter's counter, which other tests expect to stay at zero, does count. */
    @Test
    void aSenderWithoutCreditsRetriesUntilThereIsABuffer() throws IOException {
        connect(DEEP, new Shape(32, 4096, 0, true));
        long before = SoftRoce.receiverNotReadyEvents();

        dialler.post(IntStream.range(0, 40).toArray());
        Await.until("the sender has retried many times", () -> SoftRoce.receiverNotReadyEvents() > before + 20);

        Await.until("every frame has arrived", () -> {
            dialler.poll();
            acceptor.poll();
            return acceptor.received().size() == 40 && dialler.isAllSent();
        });
    }

    @Test
    void aFrameThatOutgrowsItsBufferEndsTheLink() throws IOException {
        connect(new Shape(32, 8192, 0, false), new Shape(32, 4096, 0, false));

        dialler.post(8192);

        assertThatIOException().isThrownBy(() -> QueuePairEnd.runUntil(() -> false, acceptor));
        assertThat(acceptor.received()).isEmpty();
    }

    @Test
    void aPathThatFailsItsFirstFullFrameIsRemembered() throws IOException {
        connect(new Shape(32, 8192, 0, false), new Shape(32, 4096, 0, false));
        ((VerbsQueuePair) dialler.queuePair()).endWith(wakes.dialler().carrier());

        dialler.post(8192);
        assertThatIOException().isThrownBy(() -> QueuePairEnd.runUntil(() -> false, dialler));
        dialler.close();

        assertThat(verbs.failedPaths.hasFailedLately(destination.getAddress(), System.nanoTime()))
                .isTrue();
    }
}
