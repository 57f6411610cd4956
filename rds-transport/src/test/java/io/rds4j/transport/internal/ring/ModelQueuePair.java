package io.rds4j.transport.internal.ring;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A fabric that does the least that {@link QueuePair} allows, and only when told to. It fails the test as soon as the
 * ring breaks its side of the contract.
 */
final class ModelQueuePair implements QueuePair {
    private static final int POLL_BATCH = 24;

    /** A request as it was when posted. {@code post} numbers the calls, from 0. A lone ack has no request. */
    record Frame(WorkRequest request, long id, SafeBuffer bytes, boolean signalled, boolean solicited, int post) {
        Header header() {
            return new Header().readFrom(bytes, 0);
        }
    }

    /** Every frame ever posted. */
    final List<Frame> sent = new ArrayList<>();

    /** Whether sends arrive and complete within the post, as they do on an idle TCP socket. */
    boolean immediate;

    boolean hasAckRequest;
    boolean failPosts;
    boolean armed;
    boolean closed;
    int posts;
    int refills;

    private final int depth;
    private final int frameBytes;
    private final ArrayDeque<Frame> arrivals = new ArrayDeque<>();
    private ModelQueuePair peer;
    private int postedReceives;
    private int framesUnseenByPeer;
    private int grantsUnseenByPeer;

    // Positions in sent. Always: reported <= completed <= carried.
    private int carried;
    private int completed;
    private int reported;

    ModelQueuePair(int depth, int frameBytes) {
        this.depth = depth;
        this.frameBytes = frameBytes;
        postedReceives = depth;
    }

    /** AssertJ is too slow for what is checked on every frame. */
    static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    void connectTo(ModelQueuePair other) {
        peer = other;
        other.peer = this;
    }

    /** Moves up to {@code frames} into the peer's receive buffers, and tells whether there was any. */
    boolean carry(int frames) {
        int count = Math.min(frames, sent.size() - carried);
        for (int i = 0; i < count; i++) {
            Frame frame = sent.get(carried++);
            check(--peer.postedReceives >= 0, "a frame arrived without a posted buffer");
            peer.arrivals.add(frame);
            peer.armed &= !frame.solicited();
        }
        return count > 0;
    }

    /** Finishes up to {@code frames} that have been carried, and tells whether there was any. */
    boolean complete(int frames) {
        int count = Math.min(frames, carried - completed);
        for (int i = 0; i < count; i++) {
            armed &= !sent.get(completed++).signalled();
        }
        return count > 0;
    }

    int framesUnseenByPeer() {
        return framesUnseenByPeer;
    }

    int grantsUnseenByPeer() {
        return grantsUnseenByPeer;
    }

    /** Receive buffers that the ring has read and not reposted. */
    int usedBuffers() {
        return depth - postedReceives - arrivals.size();
    }

    /** Requests that no reported completion covers. */
    List<Frame> outstanding() {
        return sent.subList(reported, sent.size());
    }

    long slotsInUse() {
        return outstanding().stream().filter(frame -> frame.request() != null).count();
    }

    @Override
    public int depth() {
        return depth;
    }

    @Override
    public int frameBytes() {
        return frameBytes;
    }

    @Override
    public void postSends(WorkRequest first, int count) throws IOException {
        if (failPosts) {
            throw new IOException("the post failed");
        }
        check(count > 0, "an empty chain was posted");
        WorkRequest request = first;
        for (int i = 0; i < count; i++, request = request.next()) {
            check(request.payloadLength() <= frameBytes, "a frame is too long");
            check(!hasAckRequest || !request.header().isAckOnly(), "a lone ack took a slot");
            add(new Frame(request, request.id(), gather(request), request.isSignalled(), request.isSolicited(), posts));
        }
        endPost();
    }

    @Override
    public boolean hasAckRequest() {
        return hasAckRequest;
    }

    @Override
    public void postAck(Header header) {
        SafeBuffer bytes = new SafeBuffer(new byte[Header.BYTES]);
        header.writeTo(bytes, 0);
        add(new Frame(null, 0, bytes, true, true, posts));
        endPost();
    }

    private void add(Frame frame) {
        check(
                !frame.header().isAckOnly()
                        || outstanding().stream().noneMatch(f -> f.header().isAckOnly()),
                "two ack-only frames are outstanding");
        sent.add(frame);
        framesUnseenByPeer++;
        grantsUnseenByPeer += frame.header().credit();
    }

    private void endPost() {
        posts++;
        check(slotsInUse() <= depth, "more sends are outstanding than the queue holds");
        if (immediate) {
            carry(Integer.MAX_VALUE);
            complete(Integer.MAX_VALUE);
        }
    }

    @Override
    public void postReceives(int count) {
        check(count == 16 && count == usedBuffers(), "buffers were not reposted as one chain per 16");
        postedReceives += count;
        refills++;
    }

    @Override
    public void pollSends(Completions completions) {
        for (int position = reported; position < completed; position++) {
            if (sent.get(position).signalled()) {
                while (reported <= position) {
                    checkUntouched(sent.get(reported++));
                }
                if (sent.get(position).request() == null) {
                    completions.onAckSent();
                } else {
                    completions.onSent(sent.get(position).id());
                }
            }
        }
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        int count = Math.min(POLL_BATCH, arrivals.size());
        for (int i = 0; i < count; i++) {
            Frame frame = arrivals.remove();
            peer.framesUnseenByPeer--;
            peer.grantsUnseenByPeer -= frame.header().credit();
            completions.onReceived(frame.bytes(), 0, frame.bytes().capacity());
        }
        return count > 0;
    }

    @Override
    public boolean arm() {
        armed = arrivals.isEmpty() && sent.subList(reported, completed).stream().noneMatch(Frame::signalled);
        return armed;
    }

    @Override
    public boolean pollsCheaply() {
        return !immediate;
    }

    @Override
    public void close() {
        if (!closed) {
            outstanding().forEach(ModelQueuePair::checkUntouched);
        }
        closed = true;
    }

    private static void checkUntouched(Frame frame) {
        if (frame.request() == null) {
            return;
        }
        check(frame.request().id() == frame.id(), "a slot was reused before its completion");
        check(
                Arrays.equals(gather(frame.request()).byteArray(), frame.bytes().byteArray()),
                "a buffer was reused before its completion");
    }

    private static SafeBuffer gather(WorkRequest request) {
        SafeBuffer bytes = new SafeBuffer(new byte[Header.BYTES + request.payloadLength()]);
        request.header().writeTo(bytes, 0);
        if (request.payloadLength() > 0) {
            bytes.putBytes(Header.BYTES, request.slab().buffer(), request.payloadOffset(), request.payloadLength());
        }
        return bytes;
    }
}
