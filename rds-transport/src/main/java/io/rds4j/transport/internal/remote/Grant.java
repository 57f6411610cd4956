package io.rds4j.transport.internal.remote;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What one key allows. Every rule of access is here. */
final class Grant {
    final Region region;
    final UUID key;
    final int offset;
    final int length;
    final Set<Right> rights;
    final boolean once;

    private final Set<Hold> loans = new LinkedHashSet<>();
    private boolean revoked;

    /** Of a grant for one use: the link of that use, its latest piece, and whether it is over. */
    private @Nullable Responder user;

    private @Nullable Request latest;
    private boolean usedUp;

    /** Keeps memory open on an adapter. A grant cannot end before its holds are removed. */
    interface Hold {
        /** The grant has been revoked, or the region closed. */
        void recall();
    }

    Grant(Region region, UUID key, int offset, int length, Set<Right> rights, boolean once) {
        this.region = region;
        this.key = key;
        this.offset = offset;
        this.length = length;
        this.rights = rights;
        this.once = once;
    }

    static Status judge(Set<Right> rights, long grantedBytes, Right right, long offset, long length) {
        if (!rights.contains(right)) {
            return Status.NOT_ALLOWED;
        } else if (!Request.isWithin(offset, length, grantedBytes)) {
            return Status.OUT_OF_RANGE;
        }
        return right == Right.ATOMIC && offset % Long.BYTES != 0 ? Status.MISALIGNED : Status.DONE;
    }

    /** Whether the request may be carried out. It changes nothing, so a refused request does not use the grant up. */
    Status judge(Request request, Responder link) {
        if (revoked || (once && !isNextPieceOfItsUse(request, link))) {
            return Status.NO_GRANT;
        }
        return judge(rights, length, request.right(), request.offset(), request.length());
    }

    /** Notes a request that has been allowed. */
    void admit(Request request, Responder link) {
        if (once) {
            user = link;
            latest = request;
        }
    }

    /** A request that was admitted has touched the memory for the last time. */
    void onServed(Request request) {
        if (once && (request.isLast() || request.asksLease())) {
            usedUp = true;
            endIfUnreachable();
        }
    }

    /** Where an allowed piece starts in the region. */
    int indexOf(Request request) {
        return (int) (offset + request.offset() + request.position());
    }

    boolean isRevoked() {
        return revoked;
    }

    boolean isOver() {
        return revoked || usedUp;
    }

    void revoke() {
        if (!revoked) {
            revoked = true;
            List.copyOf(loans).forEach(Hold::recall);
            endIfUnreachable();
        }
    }

    void add(Hold loan) {
        loans.add(loan);
    }

    void remove(Hold loan) {
        loans.remove(loan);
        endIfUnreachable();
    }

    private boolean isNextPieceOfItsUse(Request request, Responder link) {
        if (latest == null) {
            return request.position() == 0;
        }
        return link == user
                && !latest.isLast()
                && !latest.asksLease()
                && !request.asksLease()
                && request.operation() == latest.operation()
                && request.right() == latest.right()
                && request.offset() == latest.offset()
                && request.length() == latest.length()
                && request.position() == latest.position() + latest.pieceBytes();
    }

    private void endIfUnreachable() {
        if (isOver() && loans.isEmpty()) {
            region.onEnded(this);
        }
    }
}
