package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Room;
import io.rds4j.transport.internal.queue.Message;
import org.jspecify.annotations.Nullable;

/** What the receiver knows of one of the peer's flows: its room, and the datagram that it has partly sent. */
final class InboundFlow extends Room.Claim {
    final Inbound inbound;
    final int id;

    /** Null while it has nothing to do with any socket. */
    @Nullable
    Intake intake;

    // What is arriving.
    @Nullable
    Message message;

    int filledBytes;
    long begunNanos;
    long heardNanos;

    /** Whether its room had been granted. */
    boolean promised;

    /** Whether it has taken so long that it no longer counts against its socket's limit. */
    boolean aside;

    /** Whether it was too large to count in the first place. */
    boolean oversized;

    /** Its neighbours among what is arriving for that socket. */
    @Nullable
    InboundFlow older;

    @Nullable
    InboundFlow newer;

    // The grant that the peer has yet to hear of.
    int limitPosition;
    boolean untold;

    @Nullable
    InboundFlow nextUntold;

    /** The least grant that would answer its last question. */
    int askedPosition;

    InboundFlow(Inbound inbound, int id) {
        this.inbound = inbound;
        this.id = id;
    }

    @Override
    protected void onLimitChanged() {
        inbound.grant(this, limitPosition());
    }

    void dropPartial() {
        if (message != null) {
            requireNonNull(intake).drop(this);
        }
    }

    void dropRoom() {
        if (intake != null) {
            intake.forgetRoom(this);
        }
    }
}
