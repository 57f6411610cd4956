package io.rds4j.transport.internal.fabric.verbs;

import static io.rds4j.transport.internal.fabric.verbs.CompletionQueue.SUCCESS;
import static io.rds4j.transport.internal.fabric.verbs.PathTrial.FLUSHED;
import static io.rds4j.transport.internal.fabric.verbs.PathTrial.STUCK_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.UnknownHostException;
import org.junit.jupiter.api.Test;

class FailedPathsTest {
    private static final int RETRIES_EXCEEDED = 12;

    private final PathTrial trial = new PathTrial();
    private final FailedPaths paths = new FailedPaths();

    @Test
    void smallFramesDoNotClearAPath() {
        trial.onFullFrame(1);
        trial.onCompleted(0, SUCCESS, 0);
        trial.onCompleted(1, RETRIES_EXCEEDED, 0);

        assertThat(trial.hasFailed(false, 0)).isTrue();
    }

    @Test
    void aFullFrameDoes() {
        trial.onFullFrame(1);
        trial.onCompleted(2, SUCCESS, 0);
        trial.onCompleted(3, RETRIES_EXCEEDED, 0);

        assertThat(trial.hasFailed(true, STUCK_NANOS)).isFalse();
    }

    @Test
    void stuckSendsCountAndThoseCaughtByAResetDoNot() {
        trial.onCompleted(0, FLUSHED, 0);
        assertThat(trial.hasFailed(false, STUCK_NANOS)).isFalse();

        trial.onBusy(STUCK_NANOS);
        assertThat(trial.hasFailed(true, 2 * STUCK_NANOS - 1)).isFalse();
        assertThat(trial.hasFailed(true, 2 * STUCK_NANOS)).isTrue();
    }

    @Test
    void onlyTheLatestPeersAreRememberedAndOnlyForAWhile() throws UnknownHostException {
        for (int i = 0; i <= FailedPaths.MAX_PEERS; i++) {
            paths.note(peer(i), 0);
        }

        assertThat(paths.hasFailedLately(peer(0), 0)).isFalse();
        assertThat(paths.hasFailedLately(peer(1), 0)).isTrue();
        assertThat(paths.hasFailedLately(peer(1), FailedPaths.PAUSE.toNanos())).isFalse();
    }

    private static InetAddress peer(int number) throws UnknownHostException {
        return InetAddress.getByAddress(new byte[] {127, 0, (byte) (number >> 8), (byte) number});
    }
}
