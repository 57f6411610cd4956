package io.rds4j.transport.internal.remote;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.queue.Failure;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The operations of one socket for one owner, which take effect in the order in which they were started. It rides on
 * their flow for as long as it has any, and the flow finds it a link or gives up.
 */
@SuppressWarnings("JdkObsolete") // An ArrayDeque that cannot grow forgets what it holds.
final class Lane implements Sideband.Client {
    private final Flow flow;
    private final Counters counters;

    /** Those with something left to issue. Only the first can have begun. */
    private final Deque<Operation> waiting = new LinkedList<>();

    /** Those that only await their outcome. */
    private final Deque<Operation> issued = new LinkedList<>();

    /** The link of the operations that have begun. It follows {@link #preferred} once there are none. */
    private @Nullable Requester requester;

    private @Nullable Requester preferred;

    /** Keeps the survivors still while several operations are being ended. */
    private boolean sweeping;

    Lane(Flow flow, Counters counters) {
        this.flow = flow;
        this.counters = counters;
    }

    void add(Operation operation) {
        operation.lane = this;
        waiting.add(operation);
        flow.setRider(this);
    }

    @Override
    public void onReachable(Sideband sideband) {
        preferred = ((Session) sideband).requester();
        advance();
    }

    @Override
    public void onGivenUp(Failure failure) {
        List<Operation> all = new ArrayList<>(issued);
        all.addAll(waiting);
        cancel(all, failure.detail());
    }

    /** Operations that had not begun wait for the next link. */
    void onLinkLost(String reason) {
        List<Operation> begun = new ArrayList<>(issued);
        if (hasBegun(waiting.peek())) {
            begun.add(waiting.element());
        }
        cancel(begun, "the link broke: " + reason);
    }

    /** The operation whose turn it is, if it can go on just now over {@code link}. */
    @Nullable
    Operation ready(Requester link) {
        Operation next = waiting.peek();
        if (link != requester || next == null || next.suspended) {
            return null;
        }
        if (next.path == Operation.Path.UNDECIDED) {
            link.choosePath(next);
        }
        // Only like follows like closely: a write could overtake a read, and the adapter could overtake a frame.
        Operation previous = issued.peekLast();
        return previous == null || (previous.right == next.right && previous.path == next.path) ? next : null;
    }

    boolean hasIssued() {
        return !issued.isEmpty();
    }

    /** The operation whose turn it was has nothing left to issue. */
    void onIssued() {
        issued.add(waiting.element());
        waiting.remove();
        sendNotice(issued.getLast());
    }

    void onNoticeGiven(Operation operation) {
        if (issued.contains(operation)) {
            sendNotice(operation);
        }
    }

    @Override
    public boolean holdsRoute() {
        return issued.stream().anyMatch(Lane::hasQueuedNotice);
    }

    /** The owner has answered, so the delivery timeout starts again. */
    void onProgress() {
        flow.noteProgress();
    }

    void onEnded(Operation operation, Operation.@Nullable Failure failure) {
        if (failure == Operation.Failure.DROPPED) {
            counters.increment(Counter.MEMORY_OPERATIONS_DROPPED);
        } else if (failure == null && operation.right != Right.ATOMIC) {
            boolean read = operation.right == Right.READ;
            counters.add(read ? Counter.MEMORY_BYTES_READ : Counter.MEMORY_BYTES_WRITTEN, operation.length);
            counters.add(Counter.MEMORY_BYTES_COPIED, operation.copiedBytes());
        }
        if (hasQueuedNotice(operation)) {
            requireNonNull(requester).settleNotice(flow, operation, failure == null);
        }
        if (!issued.remove(operation)) {
            waiting.remove(operation);
        }
        if (operation.tenancy != null) {
            operation.tenancy.onOperationEnded();
        }
        advance();
    }

    /** Gets the next operation moving, on the best link that it may use. */
    void advance() {
        if (sweeping) {
            return;
        }
        boolean idle = waiting.isEmpty() && issued.isEmpty();
        if (idle || (preferred != null && preferred.isClosed())) {
            preferred = null;
        }
        if (requester != preferred && issued.isEmpty() && !hasBegun(waiting.peek())) {
            moveTo(preferred);
        }
        if (idle && flow.rider() == this) {
            flow.setRider(null);
        } else if (requester != null) {
            requester.schedule(this);
        }
    }

    private void moveTo(@Nullable Requester next) {
        if (next != null) {
            next.attach(this);
        }
        if (requester != null) {
            requester.detach(this);
        }
        requester = next;
        Operation first = waiting.peek();
        if (first != null) {
            first.path = Operation.Path.UNDECIDED;
            first.tenancy = null;
        }
    }

    private void cancel(List<Operation> operations, String detail) {
        sweeping = true;
        try {
            operations.forEach(operation -> operation.cancel(detail));
        } finally {
            sweeping = false;
        }
        advance();
    }

    /** In frames it must wait, since there a refusal does not end the link. */
    private void sendNotice(Operation operation) {
        if (operation.notice != null && operation.path == Operation.Path.ADAPTER) {
            requireNonNull(requester).sendNotice(flow, operation);
        }
    }

    private static boolean hasQueuedNotice(Operation operation) {
        return operation.notice != null && operation.notice.isQueued();
    }

    private static boolean hasBegun(@Nullable Operation operation) {
        return operation != null && operation.begun;
    }
}
