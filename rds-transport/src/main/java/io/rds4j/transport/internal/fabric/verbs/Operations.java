package io.rds4j.transport.internal.fabric.verbs;

import java.util.ArrayDeque;

/** Keeps count of a queue pair's one-sided requests. Those of a chain share an id, and only the last is signalled. */
final class Operations {
    private final RequestChain requests;
    private final ArrayDeque<Chain> outstanding = new ArrayDeque<>();
    private int room;
    private int added;
    private long nextId = -1;

    private static final class Chain {
        final long id;
        final int length;
        final Runnable onSuccess;
        final Runnable onDenied;
        boolean denied;

        Chain(long id, int length, Runnable onSuccess, Runnable onDenied) {
            this.id = id;
            this.length = length;
            this.onSuccess = onSuccess;
            this.onDenied = onDenied;
        }
    }

    Operations(RequestChain requests, int depth) {
        this.requests = requests;
        room = depth;
    }

    /** Frames have ids from 0 up. */
    static boolean isOperation(long id) {
        return id < 0;
    }

    /** How many more requests may be added. The room is theirs alone, so they never keep a frame from being posted. */
    int room() {
        return room;
    }

    /** Begins a request, for the caller to fill in. */
    RequestChain add(int opcode) {
        if (room == 0) {
            throw new IllegalStateException("the send queue has no room for another request");
        }
        added++;
        room--;
        return requests.add(nextId, opcode, 0);
    }

    void endChain(Runnable onSuccess, Runnable onDenied) {
        if (added == 0) {
            throw new IllegalStateException("the chain is empty");
        }
        outstanding.add(new Chain(nextId--, added, onSuccess, onDenied));
        added = 0;
        requests.signalLast();
    }

    /** Chains complete in order. One that has failed waits for the close, when the adapter has let go of it. */
    void complete(long id, int status) {
        if (status == CompletionQueue.SUCCESS) {
            Chain chain = outstanding.remove();
            room += chain.length;
            chain.onSuccess.run();
        } else if (status == CompletionQueue.REMOTE_ACCESS_ERROR) {
            outstanding.forEach(chain -> chain.denied |= chain.id == id);
        }
    }

    boolean isIdle() {
        return outstanding.isEmpty();
    }

    /** Comes after the queue pair is destroyed. */
    void failOutstanding() {
        outstanding.stream().filter(chain -> chain.denied).forEach(chain -> chain.onDenied.run());
        outstanding.clear();
    }
}
