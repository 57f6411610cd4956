package io.rds4j.transport.internal.remote;

import io.rds4j.cong.internal.Budget;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The pooled buffers that bytes cross one link in. They are a small share of the node's, so datagrams keep theirs. */
final class Staging {
    private static final long MAX_BYTES = 4 * 1024 * 1024;

    /** Others give memory back without telling us. */
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Engine engine;
    private final Budget.Account account;

    private final Budget.Account reserve;

    private final Timers.Timer retry;
    private final long limitBytes;

    Staging(Memory memory, Runnable onRetry) {
        engine = memory.engine();
        reserve = memory.reserve().newAccount();
        account = engine.sendBudget().newAccount();
        retry = engine.timers().newTimer(onRetry);
        limitBytes = Math.min(MAX_BYTES, engine.limits().bufferBytes() / 16);
    }

    /** A chunk, or null, in which case a retry is due. */
    @Nullable
    Chunk acquire(int bytes) {
        Chunk chunk = account.heldBytes() < limitBytes ? engine.pool().acquireWithoutBlocking(bytes, account) : null;
        if (chunk == null && account.heldBytes() + reserve.heldBytes() == 0) {
            chunk = engine.pool().acquireWithoutBlocking(bytes, reserve);
        }
        if (chunk == null) {
            retry.armWithin(RETRY_NANOS);
        }
        return chunk;
    }

    void close() {
        retry.cancel();
    }
}
