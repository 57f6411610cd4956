package io.rds4j.transport.internal.ring;

import static io.rds4j.transport.internal.ring.ModelQueuePair.check;

import io.rds4j.transport.internal.core.Timers;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/** Two ends on virtual time. Nothing happens between them unless a test makes it happen. */
final class ModelPair {
    static final int ALL = Integer.MAX_VALUE;

    private static final int MAX_ROUNDS = 20_000;

    final Timers timers = new Timers();
    final ModelEnd left;
    final ModelEnd right;

    ModelPair(int depth, int frameBytes, long startPosition) {
        this(() -> new ModelQueuePair(depth, frameBytes), startPosition);
    }

    ModelPair(Supplier<ModelQueuePair> queuePairs, long startPosition) {
        left = new ModelEnd(queuePairs.get(), timers, startPosition);
        right = new ModelEnd(queuePairs.get(), timers, startPosition);
        left.queuePair.connectTo(right.queuePair);
    }

    List<ModelEnd> ends() {
        return List.of(left, right);
    }

    ModelEnd peerOf(ModelEnd end) {
        return end == left ? right : left;
    }

    void pass(long nanos) {
        timers.advanceTo(timers.nowNanos() + nanos);
        timers.runDue();
    }

    /** Runs the fabric and both ends until none can move. The clock stands still, so no timer comes to the rescue. */
    void runUntilStill() throws IOException {
        boolean moved = true;
        for (int round = 0; moved; round++) {
            check(round < MAX_ROUNDS, "the ends never come to rest");
            moved = false;
            for (ModelEnd end : ends()) {
                moved |= end.turn();
            }
            for (ModelEnd end : ends()) {
                moved |= end.queuePair.carry(ALL);
                moved |= end.queuePair.complete(ALL);
            }
            checkAccounts();
        }
    }

    /** Also lets time pass, until no timer is left. */
    void runUntilQuiet() throws IOException {
        runUntilStill();
        for (int round = 0; timers.nextDeadlineNanos() != Timers.NEVER; round++) {
            check(round < MAX_ROUNDS, "the timers never stop");
            pass(timers.nextDeadlineNanos() - timers.nowNanos());
            runUntilStill();
        }
    }

    /** Each receive buffer is in exactly one place, and each send slot is held exactly until a completion covers it. */
    void checkAccounts() {
        for (ModelEnd sender : ends()) {
            ModelEnd receiver = peerOf(sender);
            int spendable = sender.link.credits().sendCredits();
            int unannounced = receiver.link.credits().postedCredits();
            check(spendable >= 0 && unannounced >= 0, "a half of the credit word has wrapped");
            int buffers = spendable
                    + sender.queuePair.framesUnseenByPeer()
                    + receiver.queuePair.usedBuffers()
                    + unannounced
                    + receiver.queuePair.grantsUnseenByPeer();
            check(buffers == sender.queuePair.depth(), "a credit was lost or counted twice");
            check(
                    sender.link.usage().slotsInUse() == sender.queuePair.slotsInUse(),
                    "the slots in use are not the outstanding requests");
        }
    }
}
