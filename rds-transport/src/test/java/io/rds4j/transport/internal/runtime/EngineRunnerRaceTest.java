package io.rds4j.transport.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.LoneEngine;
import io.rds4j.transport.internal.core.ScriptedStream;
import io.rds4j.transport.internal.queue.Signal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The rest and wake of a node's thread. It sleeps in a real selector and reads a real clock, which a model checker
 * cannot steer, so these tests use real threads.
 */
class EngineRunnerRaceTest {
    /** Shorter than the 30 s after which a timer would wake the thread anyway, and hide a lost wake-up. */
    private static final long DEADLINE_SECONDS = 20;

    private final Semaphore linkPolled = new Semaphore(0);
    private final AtomicBoolean linkHasNews = new AtomicBoolean();
    private final LoneEngine lone = new LoneEngine(LoneEngine.limits(true), new Counters());
    private final Engine engine = lone.engine;
    private Poller poller;
    private EngineRunner loop;
    private Signal linkReady;

    /** The link is like an RDMA one: its news comes from another thread, and not through the selector. */
    @BeforeEach
    void startLoop() throws IOException {
        poller = new Poller();
        loop = new EngineRunner(engine, poller, "node", lone::onInternalError);
        ScriptedStream stream = new ScriptedStream() {
            @Override
            public int read(ByteBuffer into) {
                if (linkHasNews.getAndSet(false)) {
                    linkPolled.release();
                }
                return 0;
            }

            @Override
            public boolean isReadable() {
                return linkHasNews.get();
            }
        };
        linkReady = engine.newSignal(LoneEngine.accept(engine, stream)::onLinkReady);
        loop.start();
    }

    @AfterEach
    void stopLoop() {
        loop.stop();
        poller.shutDown();
    }

    @Test
    void newsThatComesAfterTheLastFlushOfATurnIsPolled() throws InterruptedException {
        loop.run(this::bringNewsLateInATurn);

        assertThat(linkPolled.tryAcquire(DEADLINE_SECONDS, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void aSignalRaisedInTheClosingFlushIsRunThoughNobodyAsksForIt() throws InterruptedException {
        Semaphore ran = new Semaphore(0);
        Signal first = engine.newSignal(engine.newSignal(ran::release)::raise);
        for (int round = 0; round < 20; round++) {
            Await.until("the node's thread watches", () -> poller.watcher() != null);

            loop.run(first::raise);

            assertThat(ran.tryAcquire(DEADLINE_SECONDS, TimeUnit.SECONDS)).isTrue();
        }
    }

    @Test
    void onlyTheHolderOfTheLockOwnsTheEngine() {
        assertThat(loop.isEngineThread()).isFalse();
        assertThat(loop.call(loop::isEngineThread)).isTrue();
    }

    @Test
    void newsIsPolledWhateverRestItFindsTheThreadIn() throws InterruptedException {
        SplittableRandom random = new SplittableRandom(1);
        CallerWait blocker = new CallerWait(loop, engine, false);
        for (int round = 0; round < 2_000; round++) {
            switch (random.nextInt(8)) {
                case 0 -> loop.pollAsCaller(loop.nowNanos());
                case 1 -> loop.onBatchFull();
                case 2 -> blocker.await(new Latch(), 1, false);
                default -> loop.wake();
            }
            long untilNanos = loop.nowNanos() + random.nextLong(200_000);
            while (loop.nowNanos() < untilNanos) {
                Thread.onSpinWait();
            }

            bringNews();

            assertThat(linkPolled.tryAcquire(DEADLINE_SECONDS, TimeUnit.SECONDS))
                    .as("round %d", round)
                    .isTrue();
        }
    }

    /** Once the link is armed. A timer runs late in a turn, and a signal that it raises in the turn's last flush. */
    private void bringNewsLateInATurn() {
        Runnable next = engine.hasPolledLinks() ? this::bringNewsLateInATurn : engine.newSignal(this::bringNews)::raise;
        engine.timers().newTimer(next).armWithin(TimeUnit.MILLISECONDS.toNanos(5));
    }

    private void bringNews() {
        linkHasNews.set(true);
        linkReady.raise();
        loop.wake();
    }
}
