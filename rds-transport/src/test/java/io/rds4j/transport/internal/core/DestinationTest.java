package io.rds4j.transport.internal.core;

import static io.rds4j.transport.internal.core.LoneEngine.ADDRESS;
import static io.rds4j.transport.internal.core.LoneEngine.IP;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Whom an address may lead to, once the node that it was learnt from has gone. */
class DestinationTest {
    private static final Peer SENDER = new Peer(new UUID(0, 1), List.of());
    private static final Peer OTHER = new Peer(new UUID(0, 2), List.of());

    @Test
    void anAddressThatItsSenderListenedOnPassesToWhoeverListensNext() {
        assertThat(learntFrom(profile(1, true)).accepts(OTHER, profile(2, true)))
                .isTrue();
    }

    @Test
    void anAddressSeenThroughARelayPassesOnlyToTheSameNodeOrTheSameHome() {
        Destination relayed = learntFrom(profile(1, false));

        assertThat(relayed.accepts(SENDER, profile(2, true))).isTrue();
        assertThat(relayed.accepts(OTHER, profile(1, false))).isTrue();
        assertThat(relayed.accepts(OTHER, profile(2, true))).isFalse();
        assertThat(relayed.accepts(OTHER, PeerProfile.PLAIN)).isFalse();
    }

    @Test
    void peersOfVersion1HaveNoHomeToShareAndTakeNoPieces() {
        assertThat(PeerProfile.PLAIN.hasSameHomeAs(PeerProfile.PLAIN)).isFalse();
        assertThat(PeerProfile.PLAIN.takesPieces()).isFalse();
        assertThat(profile(1, true).takesPieces()).isTrue();
    }

    @Test
    void aReplyToOneSocketPassesToNoSuccessor() {
        Destination reply = new Destination(new Target(ADDRESS, new Target.Sender(SENDER, 1, 7)), ADDRESS, false);

        assertThat(reply.accepts(SENDER, profile(1, true))).isTrue();
        assertThat(reply.accepts(OTHER, profile(1, true))).isFalse();
    }

    private static Destination learntFrom(PeerProfile profile) {
        Destination destination = new Destination(new Target(ADDRESS), ADDRESS, false);
        destination.origin = new Destination.Origin(SENDER, profile);
        return destination;
    }

    private static PeerProfile profile(long networkId, boolean direct) {
        return new PeerProfile(2, "peer", new HandshakeMessage.Home(networkId, IP), direct);
    }
}
