package io.rds4j.transport.internal.remote;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.OutgoingFrame;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The {@linkplain Lease leases} that we hold on one link. Each is kept until its owner recalls it. */
final class Lessee {
    private final Connection connection;
    private final Staging staging;
    private final Map<Long, Tenancy> byNumber = new HashMap<>();
    private final Map<UUID, Tenancy> byKey = new HashMap<>();
    private final ArrayDeque<Tenancy> releases = new ArrayDeque<>(1);

    /** One lease, and the chains that rely on it. */
    final class Tenancy {
        final Lease lease;

        private final long number;
        private final UUID key;
        private int chains;
        private boolean over;

        private Tenancy(long number, UUID key, Lease lease) {
            this.number = number;
            this.key = key;
            this.lease = lease;
        }

        /** Whether no further chain may be posted. */
        boolean isOver() {
            return over;
        }

        void onChainPosted() {
            chains++;
        }

        void onChainDone() {
            chains--;
            releaseIfUnused();
        }

        void onOperationEnded() {
            if (lease.once()) {
                end();
            }
        }

        private void end() {
            if (!over) {
                over = true;
                byKey.remove(key, this);
                releaseIfUnused();
            }
        }

        private void releaseIfUnused() {
            if (over && chains == 0) {
                releases.add(this);
                connection.requestTransmit();
            }
        }
    }

    Lessee(Connection connection, Staging staging) {
        this.connection = connection;
        this.staging = staging;
    }

    /** A lease under which the adapter is sure to accept the operation. Without one, the owner has to be asked. */
    @Nullable
    Tenancy find(Operation operation) {
        Tenancy tenancy = byKey.get(operation.key);
        return tenancy != null && tenancy.lease.covers(operation) ? tenancy : null;
    }

    /** For an operation whose key came as a cookie. Nobody recalls it, so it is not kept. */
    Tenancy assume(Operation operation) {
        return new Tenancy(0, operation.key, Lease.assumedFor(Keys.cookieIn(operation.key)));
    }

    Tenancy add(long number, Lease lease, Operation askedFor) throws ProtocolException {
        // Twice the owner's limit, since it stops counting those that we are slow to release.
        Frames.require(lease.covers(askedFor) && byNumber.size() < 2 * Lease.MAX_PER_LINK, "a lease that is of no use");
        Tenancy tenancy = new Tenancy(number, askedFor.key, lease);
        byNumber.put(number, tenancy);
        if (!lease.once()) {
            byKey.put(tenancy.key, tenancy);
        } else if (askedFor.ended) {
            tenancy.end();
        }
        return tenancy;
    }

    /** A recall may cross its release. */
    void onRecall(long number) {
        Tenancy tenancy = byNumber.get(number);
        if (tenancy != null) {
            tenancy.end();
        }
    }

    boolean hasOutgoing() {
        return !releases.isEmpty();
    }

    boolean next(OutgoingFrame frame) {
        Chunk chunk = releases.isEmpty() ? null : staging.acquire(Frames.PREFIX_BYTES);
        if (chunk == null) {
            return false;
        }
        long number = releases.remove().number;
        byNumber.remove(number);
        Frames.putPrefix(chunk, Frames.RELEASE, 0, number);
        Frames.send(chunk, Frames.PREFIX_BYTES, frame);
        chunk.release();
        return true;
    }
}
