package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.SoftRoce;
import io.rds4j.transport.internal.fabric.TestStream;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterEach;

/** Connects two queue pairs through {@link Verbs} alone, with no TCP handshake. The streams only carry wake-ups. */
abstract class BareLink {
    static final PathOptions OPTIONS = new PathOptions(Await.DEADLINE.toNanos(), 0);

    private static final int PORT = 18634;

    final Leaks leaks = new Leaks();
    final Verbs verbs = Verbs.open(new PathOptions(5_000_000_000L, 104), 0);
    final TestStream.Pair wakes = TestStream.connect(SoftRoce.address());
    final InetAddress source = InetAddress.getByName("10.77.0.3");
    final InetSocketAddress destination = new InetSocketAddress(SoftRoce.address(), PORT);
    final CmListener listener = verbs.listen(new InetSocketAddress(InetAddress.getByName("0.0.0.0"), PORT), () -> {});
    QueuePairEnd dialler;
    QueuePairEnd acceptor;

    BareLink() throws IOException {}

    @AfterEach
    final void nothingIsLeft() throws IOException {
        if (acceptor != null) {
            dialler.close();
            acceptor.close();
        }
        listener.close();
        verbs.close();
        wakes.close();
        leaks.assertNone();
    }

    final Connecting dial(Shape shape, byte[] privateData) throws IOException {
        return verbs.connect(
                source,
                destination,
                shape,
                privateData,
                wakes.dialler().carrier().wake());
    }

    final CmListener.Request awaitRequest(Connecting dialling) throws IOException {
        return Polling.until(() -> {
            assertThat(dialling.poll()).isNull();
            return listener.poll();
        });
    }

    final void accept(Connecting dialling, CmListener.Request request, Shape shape, byte[] reply) throws IOException {
        Connecting accepting =
                request.accept(shape, reply, wakes.acceptor().carrier().wake());
        dialler = new QueuePairEnd(Polling.until(dialling::poll), wakes.dialler());
        acceptor = new QueuePairEnd(Polling.until(accepting::poll), wakes.acceptor());
    }

    final void connect(Shape diallerShape, Shape acceptorShape) throws IOException {
        Connecting dialling = dial(diallerShape, new byte[0]);
        accept(dialling, awaitRequest(dialling), acceptorShape, new byte[0]);
    }
}
