package io.rds4j.benchmarks.contender;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A Netty event loop that the measuring thread turns itself, so that no message has to change threads. */
final class NettyLoop {
    static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(128 << 10, 256 << 10);
    static final long UNTIL_READY = 0;
    static final long MOMENT_NANOS = 1_000_000;

    final ManualIoEventLoop events;
    private final boolean busy;
    private @Nullable Throwable failure;

    NettyLoop(IoHandlerFactory handlers, boolean busy) {
        events = new ManualIoEventLoop(Thread.currentThread(), handlers);
        this.busy = busy;
    }

    /** Netty caches buffers only for its own kind of thread. */
    static Thread newThread(Runnable task) {
        return new FastThreadLocalThread(task);
    }

    /** The turn under way will throw it. */
    void fail(Throwable cause) {
        failure = cause;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It returns its argument.
    void await(Future<?> future) {
        while (!future.isDone()) {
            turn(MOMENT_NANOS);
        }
        future.syncUninterruptibly();
    }

    void turn(long waitNanos) {
        if (busy) {
            events.runNow();
        } else {
            events.run(waitNanos);
        }
        if (failure != null) {
            throw new IllegalStateException(failure.getMessage(), failure);
        }
    }
}
