package io.rds4j.transport.internal.core;

import io.rds4j.cong.internal.Credits;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.dialect.rds4j.Rds4jConnection;
import io.rds4j.transport.internal.dialect.rds4j.ResumeState;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Signals;
import java.net.ProtocolException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;

/** The parts of the core that threads share without the engine's turn. */
class RacesTest {
    private static final Counters COUNTERS = new Counters();

    @Test
    void noCreditOrGrantIsLostOrSpentTwice() {
        Races.explore(() -> {
            Credits credits = new Credits(32);
            credits.take(30);
            long[] taken = new long[3];

            Races.race(
                    () -> {
                        taken[0] = credits.take(2);
                        credits.addGranted(3);
                    },
                    () -> {
                        credits.addPosted(16);
                        taken[1] = credits.take(1);
                        taken[2] = credits.take(1);
                    });

            long total = taken[0] + taken[1] + taken[2];
            Races.check(Credits.frames(total) + credits.sendCredits() == 5, "the send credits do not add up");
            Races.check(Credits.grant(total) + credits.postedCredits() == 16, "the grants do not add up");
        });
    }

    @Test
    void theLastCreditOnlyLeavesWithAGrant() {
        Races.explore(() -> {
            Credits credits = new Credits(32);
            credits.take(30);
            credits.addPosted(16);
            long[] taken = new long[2];

            Races.race(() -> taken[0] = credits.take(1), () -> taken[1] = credits.take(1));

            Races.check(Credits.frames(taken[0] + taken[1]) == 1, "the one grant let both credits go");
        });
    }

    @Test
    void aSignalThatIsRaisedDuringItsActionRunsAgain() {
        Races.explore(() -> {
            Signals queue = new Signals();
            AtomicInteger published = new AtomicInteger();
            AtomicInteger seen = new AtomicInteger();
            Signal signal = queue.newSignal(() -> seen.set(published.get()));
            Runnable publish = () -> {
                published.incrementAndGet();
                signal.raise();
            };
            publish.run();

            Races.race(() -> runAll(queue), publish);
            runAll(queue);

            Races.check(seen.get() == 2, "a raise was lost");
        });
    }

    @Test
    void whatIsAppendedIsTakenOrSignalled() throws NoSuchMethodException {
        Races.explore(AppendWhileTaking.class);
    }

    @Test
    void aPortThatIsDrainedWhileItIsBeingPausedIsReleased() throws NoSuchMethodException {
        Races.explore(ReadWhilePausing.class);
    }

    private static void runAll(Signals queue) {
        while (!queue.isEmpty()) {
            queue.run();
        }
    }

    public static final class AppendWhileTaking {
        private final LoneEngine lone = new LoneEngine(LoneEngine.limits(true), COUNTERS);
        private final Signals queue = new Signals();
        private final SendQueue backlog = new SendQueue(
                lone.engine.pool(),
                lone.engine.sendBudget().newAccount(),
                queue.newSignal(this::takeWhileMoreIsLeft),
                Endpoint.DEFAULT_SEND_LIMIT_BYTES,
                true);
        private int taken;

        public AppendWhileTaking() {
            userThread();
        }

        public void engineThread() {
            runAll(queue);
        }

        public void userThread() {
            backlog.append(new byte[1], 0, 1);
        }

        @Validate
        public void judge() {
            runAll(queue);
            Races.check(taken == 2, "a datagram was left in the backlog without a signal");
        }

        /** As a connection does: it does not come back to a flow that left nothing behind. */
        private void takeWhileMoreIsLeft() {
            do {
                Message message = backlog.take();
                if (message != null) {
                    taken += message.datagrams();
                }
            } while (backlog.leftMore());
        }
    }

    public static final class ReadWhilePausing {
        private final Engine engine = new LoneEngine(LoneEngine.limits(true), COUNTERS).engine;
        private final Connection sender = new Rds4jConnection(
                engine,
                new Peer(new UUID(0, 1), List.of()),
                PeerProfile.PLAIN,
                LoneEngine.IP,
                LoneEngine.IP,
                new ResumeState(1, new UUID(0, 2), null));
        private final Intake intake = new Intake(engine, 1, 200);
        private final ReceiveQueue inbox = intake.queue();
        private final InboundFlow flow = new InboundFlow(sender.inbound, 0);

        public ReadWhilePausing() {
            intake.reserve(flow, 256, 0).expect(0, false, false);
        }

        public void engineThread() throws ProtocolException {
            flow.message.countDatagrams();
            intake.deliver(flow);
            engine.runTimers();
        }

        public void userThread() {
            Message message = inbox.lockNext();
            if (message != null) {
                inbox.consume(message, 0);
                inbox.unlock();
            }
        }

        @Validate
        public void judge() {
            userThread();
            engine.flush();
            engine.runTimers();
            Races.check(!intake.isCongested(), "an empty port stays paused");
        }
    }
}
