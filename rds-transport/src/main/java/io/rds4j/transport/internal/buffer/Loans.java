package io.rds4j.transport.internal.buffer;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The memory that application code has had a view of. It may have kept the view, so only the collector can free that
 * memory, and nobody knows when it will. Hence only so much is ever lent, and what the pool abandons counts, and can be
 * reclaimed, until it has been collected. Thread-safe.
 */
final class Loans {
    /** Not a monitor: a virtual thread that queued for one and then found no carrier would hold up the engine. */
    private final SpinLock lock = new SpinLock();

    private final long limitBytes;
    private final Set<Loan> open = new HashSet<>();
    private final ReferenceQueue<ByteBuffer> collected = new ReferenceQueue<>();
    private long lentBytes;
    private long abandonedBytes;

    /** One slab's memory. */
    static final class Loan extends WeakReference<ByteBuffer> {
        private final int capacityBytes;
        private boolean abandoned;

        private Loan(ByteBuffer memory, ReferenceQueue<ByteBuffer> collected) {
            super(memory, collected);
            capacityBytes = memory.capacity();
        }
    }

    Loans(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Whether the slab is lent, which it now is if the limit allows. */
    boolean tryLend(Slab slab) {
        lock.lock();
        try {
            forgetCollected();
            if (slab.loan == null && lentBytes + slab.bytes().capacity() <= limitBytes) {
                Loan loan = new Loan(slab.bytes(), collected);
                open.add(loan);
                lentBytes += loan.capacityBytes;
                slab.loan = loan;
            }
            return slab.loan != null;
        } finally {
            lock.unlock();
        }
    }

    /** The pool has no more use for the memory. */
    void abandon(Loan loan) {
        lock.lock();
        try {
            loan.abandoned = true;
            abandonedBytes += loan.capacityBytes;
        } finally {
            lock.unlock();
        }
    }

    /** A new slab over abandoned memory of that size, if there is any left. */
    @Nullable
    Slab reclaim(int capacityBytes) {
        lock.lock();
        try {
            if (abandonedBytes < capacityBytes) {
                return null;
            }
            for (Loan loan : open) {
                ByteBuffer memory = loan.abandoned && loan.capacityBytes == capacityBytes ? loan.get() : null;
                if (memory != null) {
                    Slab slab = new Slab(this, memory, null);
                    slab.loan = loan;
                    loan.abandoned = false;
                    abandonedBytes -= capacityBytes;
                    return slab;
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    /** What waits for the collector. */
    long abandonedBytes() {
        lock.lock();
        try {
            forgetCollected();
            return abandonedBytes;
        } finally {
            lock.unlock();
        }
    }

    /** The monitor is never contended. On Java 21 it keeps a virtual thread on its carrier while it waits for the queue. */
    private synchronized void forgetCollected() {
        for (Reference<?> next = collected.poll(); next != null; next = collected.poll()) {
            Loan loan = (Loan) next;
            open.remove(loan);
            lentBytes -= loan.capacityBytes;
            abandonedBytes -= loan.abandoned ? loan.capacityBytes : 0;
        }
    }
}
