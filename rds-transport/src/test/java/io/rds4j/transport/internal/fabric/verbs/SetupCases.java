package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.SoftRoce;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.TestStream;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Set-ups that go wrong. Each must say why, and leave nothing behind. */
class SetupCases {
    private static final int NONCE_OFFSET = 1;

    private final VerbsFabric dialling = new VerbsFabric(0, Await.DEADLINE.toNanos(), BareLink.OPTIONS);
    private final VerbsFabric accepting = new VerbsFabric(0, Await.DEADLINE.toNanos(), BareLink.OPTIONS);
    private final Leaks leaks = new Leaks();
    private final TestStream.Pair streams = TestStream.connect(SoftRoce.address());
    private final Fabric.Setup offer = dialling.offer(streams.dialler().carrier());

    SetupCases() throws IOException {}

    @AfterEach
    void nothingIsLeft() throws IOException {
        SoftRoce.limitLockedMemory("unlimited");
        offer.close();
        dialling.close();
        accepting.close();
        streams.close();
        leaks.assertNone();
    }

    @Test
    void aWrongNonceIsTurnedAwayAndTheRightOneStillGetsIn() throws IOException {
        Fabric.Setup answer = answer(offer.message());
        Fabric.Setup stranger = dialling.offer(streams.dialler().carrier());
        stranger.onAnswer(withWrongNonce(answer.message()));

        assertThatIOException().isThrownBy(() -> finish(stranger)).withMessageContaining("nonce");
        stranger.close();

        offer.onAnswer(answer.message());
        List.of(finish(offer), finish(answer)).forEach(QueuePair::close);
    }

    @Test
    void anAcceptorThatDidNotReadTheOfferIsNotTrusted() throws IOException {
        Fabric.Setup answer = answer(withWrongNonce(offer.message()));
        offer.onAnswer(answer.message());

        assertThatIOException().isThrownBy(() -> finish(offer)).withMessageContaining("someone other");

        answer.close();
        assertThat(streams.dialler().isOpen()).isTrue();
    }

    @Test
    void anAcceptorThatHasGivenUpRefuses() throws IOException {
        Fabric.Setup answer = answer(offer.message());
        answer.close();
        offer.onAnswer(answer.message());

        assertThatIOException().isThrownBy(() -> finish(offer)).withMessageContaining("nothing accepts");
    }

    @Test
    void bothEndsMayGiveUpAfterAnyStep() throws IOException {
        for (int steps = 0; steps < 3; steps++) {
            Fabric.Setup attempt = dialling.offer(streams.dialler().carrier());
            Fabric.Setup answer = answer(attempt.message());
            attempt.onAnswer(answer.message());
            QueuePair early = null;
            for (int step = 0; step < steps && early == null; step++) {
                QueuePairEnd.awaitWake(streams.dialler());
                early = attempt.poll();
            }
            attempt.close();
            answer.close();
            if (early != null) {
                early.close();
                break;
            }
            assertThat(streams.dialler().isOpen()).isTrue();
        }
    }

    @Test
    void aDiallerThatCannotPinItsRingNamesTheLimit() throws IOException {
        Fabric.Setup answer = answer(offer.message());
        SoftRoce.limitLockedMemory("500000");
        offer.onAnswer(answer.message());

        assertThatIOException().isThrownBy(() -> finish(offer)).withMessageContaining("locked-memory limit");

        answer.close();
    }

    @Test
    void anAcceptorThatCannotPinItsRingTellsTheDiallerWhy() throws IOException {
        Fabric.Setup answer = answer(offer.message());
        SoftRoce.limitLockedMemory("1500000"); // Both ends are in this process, and the dialler's ring comes first.
        offer.onAnswer(answer.message());

        assertThatIOException()
                .isThrownBy(() -> finish(offer))
                .withMessageContainingAll("the peer refused", "locked-memory limit");

        assertThatIOException().isThrownBy(() -> finish(answer));
        answer.close();
    }

    @Test
    void aCommitWithoutAConnectionIsAProtocolError() throws IOException {
        Fabric.Setup answer = answer(offer.message());

        assertThatIOException().isThrownBy(answer::poll).isInstanceOf(ProtocolException.class);

        answer.close();
    }

    @Test
    void linksLeaveThePoolItsLockedMemory() throws IOException {
        int mib = 1024 * 1024;
        SoftRoce.limitLockedMemory(Integer.toString(12 * mib + 3 * mib / 2)); // The pool at its largest, and one link.
        VerbsFabric small = new VerbsFabric(8L * mib, Await.DEADLINE.toNanos(), BareLink.OPTIONS);
        Fabric.Setup answer = small.answer(streams.acceptor().carrier(), offer.message());
        offer.onAnswer(answer.message());
        List<QueuePair> first = List.of(finish(offer), finish(answer));

        try (TestStream.Pair more = TestStream.connect(SoftRoce.address())) {
            Fabric.Setup second = dialling.offer(more.dialler().carrier());
            Fabric.Setup refusing = small.answer(more.acceptor().carrier(), second.message());
            second.onAnswer(refusing.message());
            assertThatIOException()
                    .isThrownBy(() -> finish(second))
                    .withMessageContainingAll("(limit 1)", "MaxDirectMemorySize");
            second.close();
            refusing.close();

            first.forEach(QueuePair::close);
            Fabric.Setup third = dialling.offer(more.dialler().carrier());
            Fabric.Setup willing = small.answer(more.acceptor().carrier(), third.message());
            third.onAnswer(willing.message());
            List.of(finish(third), finish(willing)).forEach(QueuePair::close);
        }
        small.close();
    }

    @Test
    void aPeerThatIsSilentOverRdmaIsGivenUpInTime() throws IOException {
        VerbsFabric impatient = new VerbsFabric(0, 300_000_000, BareLink.OPTIONS);
        Carrier near = streams.dialler().carrier();
        // The guest's interface is a dummy, which drops whatever is not for the guest itself.
        InetAddress silent = InetAddress.getByName("10.77.0.99");
        Fabric.Setup attempt = impatient.offer(new Carrier(near.stream(), near.localAddress(), silent, near.wake()));
        attempt.onAnswer(Terms.propose(VerbsFabric.SHAPE, 4000).encode());

        assertThatIOException()
                .isThrownBy(() -> {
                    while (attempt.poll() == null) {
                        QueuePairEnd.awaitWake(streams.dialler());
                    }
                })
                .withMessageContaining("did not answer over RDMA within 300 ms");

        attempt.close();
        impatient.close();
    }

    @Test
    void anAddressWithoutADeviceIsNamed() throws IOException {
        assertThatIOException()
                .isThrownBy(() -> dialling.check(InetAddress.getLoopbackAddress()))
                .withMessageContaining("no RDMA device has the address 127.0.0.1");
        assertThatIOException()
                .isThrownBy(() -> dialling.check(InetAddress.getAllByName("::1")[0]))
                .withMessageContaining("IPv4");
        dialling.check(InetAddress.getByName("0.0.0.0"));
    }

    private Fabric.Setup answer(byte[] message) throws IOException {
        return accepting.answer(streams.acceptor().carrier(), message);
    }

    private static byte[] withWrongNonce(byte[] terms) {
        terms[NONCE_OFFSET] ^= 1;
        return terms;
    }

    private static QueuePair finish(Fabric.Setup setup) throws IOException {
        return Polling.until(setup::poll);
    }
}
