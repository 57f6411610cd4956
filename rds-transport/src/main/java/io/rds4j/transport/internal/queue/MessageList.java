package io.rds4j.transport.internal.queue;

import org.jspecify.annotations.Nullable;

/** A flow's messages, linked to each other so that adding or removing one allocates nothing. Not thread-safe. */
final class MessageList {
    private @Nullable Message oldest;
    private @Nullable Message newest;
    private @Nullable Message firstUntaken;

    /** Whether the next message to be added follows one that was lost. */
    private boolean gapPending;

    @Nullable
    Message oldest() {
        return oldest;
    }

    boolean hasUntaken() {
        return firstUntaken != null;
    }

    boolean endsInGap() {
        return gapPending;
    }

    void add(Message message) {
        message.followsGap = gapPending;
        gapPending = false;
        message.previous = newest;
        if (newest == null) {
            oldest = message;
        } else {
            newest.next = message;
        }
        newest = message;
        if (firstUntaken == null) {
            firstUntaken = message;
        }
    }

    /** The message stays in the list. */
    @Nullable
    Message take() {
        Message message = firstUntaken;
        firstUntaken = message == null ? null : message.next;
        return message;
    }

    void rewindTo(Message message) {
        firstUntaken = message;
    }

    void remove(Message message, boolean lost) {
        Message before = message.previous;
        Message after = message.next;
        if (before == null) {
            oldest = after;
        } else {
            before.next = after;
        }
        if (after == null) {
            newest = before;
            gapPending |= lost;
        } else {
            after.previous = before;
            after.followsGap |= lost;
        }
        if (firstUntaken == message) {
            firstUntaken = after;
        }
        message.previous = null;
        message.next = null;
    }
}
