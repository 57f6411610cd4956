package io.rds4j.transport.internal.dialect.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ResumeStateTest {
    private static final UUID TOKEN = new UUID(3, 5);
    private static final ResumeState.Opening OPENING = new ResumeState.Opening(null, InetAddress.getLoopbackAddress());

    private final ResumeState opener = new ResumeState(1, TOKEN, OPENING);
    private final ResumeState acceptor = new ResumeState(1, TOKEN, null);

    @Test
    void onlyTheWholeTokenResumesAConnection() {
        assertThat(opener.hasToken(new UUID(3, 5))).isTrue();
        assertThat(List.of(new UUID(2, 5), new UUID(3, 4), new UUID(2, 4), new UUID(5, 3)))
                .noneMatch(opener::hasToken);
    }

    @Test
    void theOpenerWinsWhenBothEndsDialAtOnce() throws ProtocolException {
        for (int round = 0; round < 3; round++) {
            HandshakeMessage.Attach fromOpener = opener.propose(null, 0);
            HandshakeMessage.Attach fromAcceptor = acceptor.propose(null, 0);

            assertThat(acceptor.isNamedBy(fromOpener) && opener.isNamedBy(fromAcceptor))
                    .isTrue();
            assertThat(opener.isNamedBy(fromOpener)).isFalse();
            assertThat(fromOpener.create()).isEqualTo(round == 0);
            assertThat(opener.observe(fromAcceptor.linkNumber())).isFalse();
            assertThat(acceptor.observe(fromOpener.linkNumber())).isTrue();
            assertThat(acceptor.observe(fromOpener.linkNumber())).as("a repeat").isFalse();
        }
        assertThat(opener.observe(acceptor.propose(null, 0).linkNumber()))
                .as("a lone dial")
                .isTrue();
        assertThat(opener.opening()).isSameAs(OPENING);
    }

    @Test
    void aLinkNumberThatCouldOverflowIsRefused() {
        assertThatThrownBy(() -> opener.observe(Long.MAX_VALUE)).isInstanceOf(ProtocolException.class);
    }
}
