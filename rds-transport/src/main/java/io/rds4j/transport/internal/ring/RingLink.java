package io.rds4j.transport.internal.ring;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Credits;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;

/** The ring engine: a link over any {@link QueuePair}, with credits, fragment chains and piggybacked acks. */
public final class RingLink implements Link, QueuePair.Completions {
    /** How long a grant waits for a frame to ride on, while the peer still has most of its credits. */
    static final long GRANT_DELAY_NANOS = 500_000;

    private static final int MAX_SEND_SLOTS = 64;

    private final QueuePair queuePair;
    private final Owner owner;
    private final Timers timers;
    private final Counters counters;
    private final Credits credits;
    private final SendRing sendRing;
    private final ReceiveRing receiveRing;
    private final Timers.Timer ackTimer;
    private final Header arrived = new Header();
    private final OutgoingFrame control = new OutgoingFrame();
    private final OutgoingFrame message = new OutgoingFrame();
    private int fragmentsLeft;
    private int messagePosition;
    private long ackDueNanos = Timers.NEVER;
    private long lastAckOnlyId;
    private boolean ackRequestBusy;
    private int completions;
    private boolean stalled;

    /** Takes over {@code queuePair}. */
    public RingLink(QueuePair queuePair, Owner owner, Timers timers, Counters counters) {
        this(queuePair, owner, timers, counters, 0);
    }

    RingLink(QueuePair queuePair, Owner owner, Timers timers, Counters counters, long startPosition) {
        this(queuePair, owner, timers, counters, startPosition, new Credits(queuePair.depth()));
    }

    private RingLink(
            QueuePair queuePair, Owner owner, Timers timers, Counters counters, long startPosition, Credits credits) {
        if (queuePair.depth() < QueuePair.MIN_DEPTH) {
            throw new IllegalArgumentException("a ring of " + queuePair.depth() + " deadlocks: use 32 or more");
        }
        this.queuePair = queuePair;
        this.owner = owner;
        this.timers = timers;
        this.counters = counters;
        this.credits = credits;
        // A lone ack needs no slot but a credit, so a full ring must leave some.
        int usable = queuePair.hasAckRequest() ? queuePair.depth() / 2 : queuePair.depth();
        int slots = Math.min(MAX_SEND_SLOTS, Integer.highestOneBit(usable));
        sendRing = new SendRing(slots, startPosition, counters);
        receiveRing = new ReceiveRing(queuePair, credits, counters);
        ackTimer = timers.newTimer(this::remindOfAck);
        lastAckOnlyId = startPosition - 1;
    }

    /** For a peer that knows no credits. The adapters must retry a send that finds no receive buffer. */
    public static RingLink withoutCredits(QueuePair queuePair, Owner owner, Timers timers, Counters counters) {
        return new RingLink(queuePair, owner, timers, counters, 0, Credits.unmetered(queuePair.depth()));
    }

    public QueuePair queuePair() {
        return queuePair;
    }

    @Override
    public boolean poll() throws IOException {
        boolean gainedRoom = pollSends();
        return queuePair.pollReceives(this) || gainedRoom;
    }

    @Override
    public void transmit() throws IOException {
        // What completes here will not be reported by a later poll, so the room is used now.
        for (boolean hasRoom = true; hasRoom && hasWork(); hasRoom = pollSends()) {
            fillChain();
            sendRing.post(queuePair, credits);
            if (isAckDue() && queuePair.hasAckRequest() && !ackRequestBusy && credits.canSend()) {
                postAck();
            }
        }
        noteStall();
    }

    @Override
    public boolean arm() throws IOException {
        return queuePair.arm();
    }

    @Override
    public boolean pollsCheaply() {
        return queuePair.pollsCheaply();
    }

    @Override
    public void acknowledgeWithin(long delayNanos) {
        ackDueNanos = Math.min(ackDueNanos, timers.nowNanos() + delayNanos);
        remindOfAck();
    }

    @Override
    public void abandonMessage() {
        fragmentsLeft = 0;
        message.end();
    }

    @Override
    public Usage usage() {
        return new Usage(credits.sendCredits(), sendRing.usedSlots(), sendRing.capacity());
    }

    @Override
    public void close() {
        queuePair.close();
        ackTimer.cancel();
        abandonMessage();
        sendRing.clear();
    }

    @Override
    public void onSent(long id) {
        sendRing.complete(id, timers.nowNanos());
        completions++;
    }

    @Override
    public void onAckSent() {
        ackRequestBusy = false;
        completions++;
        counters.increment(Counter.SEND_COMPLETIONS);
    }

    @Override
    public void onReceived(DirectBuffer frame, int offset, int length) throws IOException {
        int payloadBytes = length - Header.BYTES;
        if (payloadBytes < 0 || payloadBytes > queuePair.frameBytes()) {
            throw new ProtocolException("the peer sent a frame of " + length + " bytes");
        }
        receiveRing.admit();
        acceptGrant(arrived.readFrom(frame, offset).credit());
        if (arrived.isAckOnly()) {
            counters.increment(Counter.ACK_ONLY_FRAMES_RECEIVED);
        }
        owner.onFrame(arrived, frame, offset + Header.BYTES, payloadBytes);
        receiveRing.recycle();
        scheduleGrant();
    }

    @Override
    public void onPartialFrame() {
        owner.onPartialFrame();
    }

    Credits credits() {
        return credits;
    }

    /** Tells whether any send has completed. */
    private boolean pollSends() throws IOException {
        int before = completions;
        queuePair.pollSends(this);
        return completions != before;
    }

    private void acceptGrant(int grant) throws ProtocolException {
        if (grant > 0) {
            if (!credits.addGranted(grant)) {
                throw new ProtocolException("the peer granted more credits than its ring holds");
            }
            counters.add(Counter.CREDITS_RECEIVED, grant);
        }
    }

    /** Only a whole batch is worth a frame: announcing each buffer would have acks answer acks for ever. */
    private void scheduleGrant() {
        int unannounced = credits.postedCredits();
        if (unannounced >= ReceiveRing.REFILL_BATCH) {
            acknowledgeWithin(unannounced >= queuePair.depth() / 4 ? 0 : GRANT_DELAY_NANOS);
        }
    }

    private void fillChain() throws IOException {
        while (sendRing.freeSlots() > 0 && credits.canSend()) {
            if (owner.nextControl(control)) {
                addFrame(control, 0, control.header().length(), Credits.grant(credits.take(1))).solicited = true;
                control.end();
            } else if (fragmentsLeft > 0 || beginMessage()) {
                addFragments();
            } else if (isAckDue() && !queuePair.hasAckRequest() && !sendRing.isOutstanding(lastAckOnlyId)) {
                addAckOnlyFrame();
            } else {
                return;
            }
        }
    }

    private boolean beginMessage() throws IOException {
        if (!owner.nextMessage(message)) {
            return false;
        }
        messagePosition = 0;
        fragmentsLeft = (message.header().length() - 1) / queuePair.frameBytes() + 1;
        if (fragmentsLeft > 1) {
            counters.increment(Counter.FRAGMENT_CHAINS);
        }
        return true;
    }

    private void addFragments() {
        long taken = credits.take(sendRing.makeRoom(fragmentsLeft));
        for (int left = Credits.frames(taken); left > 0; left--) {
            int length = Math.min(queuePair.frameBytes(), message.header().length() - messagePosition);
            WorkRequest request = addFrame(message, messagePosition, length, left == 1 ? Credits.grant(taken) : 0);
            if (messagePosition == 0) {
                request.header().mark(Header.FIRST_FRAGMENT);
            }
            messagePosition += length;
            request.solicited = --fragmentsLeft == 0;
        }
        if (fragmentsLeft == 0) {
            message.end();
        }
    }

    private void addAckOnlyFrame() {
        ackDueNanos = Timers.NEVER;
        control.begin();
        WorkRequest request = addFrame(control, 0, 0, Credits.grant(credits.take(1)));
        request.signalled = true;
        request.solicited = true;
        lastAckOnlyId = request.id();
        counters.increment(Counter.ACK_ONLY_FRAMES_SENT);
    }

    /** Needs no slot, so a ring that is full of our own data does not keep the peer waiting. */
    private void postAck() throws IOException {
        int grant = Credits.grant(credits.take(1));
        ackDueNanos = Timers.NEVER;
        ackRequestBusy = true;
        queuePair.postAck(control.begin().ack(owner.ack()).credit(grant));
        counters.increment(Counter.ACK_ONLY_FRAMES_SENT);
        counters.increment(Counter.FRAMES_SENT);
        counters.increment(Counter.SEND_POSTS);
        counters.add(Counter.CREDITS_GRANTED, grant);
        scheduleGrant();
    }

    private WorkRequest addFrame(OutgoingFrame source, int position, int length, int grant) {
        stalled = false;
        WorkRequest request = sendRing.claim(timers.nowNanos());
        request.header().copyFrom(source.header()).ack(owner.ack()).credit(grant);
        if (length > 0) {
            request.attach(requireNonNull(source.payload()), source.payloadOffset() + position, length);
        }
        if (ackDueNanos != Timers.NEVER) {
            ackDueNanos = Timers.NEVER;
            counters.increment(Counter.ACKS_PIGGYBACKED);
        }
        counters.add(Counter.CREDITS_GRANTED, grant);
        scheduleGrant(); // What a header had no room for.
        return request;
    }

    private boolean hasWork() {
        return fragmentsLeft > 0 || owner.hasOutgoing() || isAckDue();
    }

    private boolean isAckDue() {
        return ackDueNanos <= timers.nowNanos();
    }

    private void remindOfAck() {
        if (isAckDue()) {
            owner.requestTransmit();
        } else {
            ackTimer.armBy(ackDueNanos);
        }
    }

    /** Counts each stall once, however often it is run into. The next frame ends it. */
    private void noteStall() {
        boolean wasStalled = stalled;
        stalled = (sendRing.freeSlots() == 0 || !credits.canSend()) && hasWork();
        if (stalled && !wasStalled) {
            counters.increment(credits.canSend() ? Counter.SEND_RING_STALLS : Counter.CREDIT_STALLS);
            if (!credits.canSend() && credits.sendCredits() == 1) {
                counters.increment(Counter.LAST_CREDIT_HELD);
            }
        }
    }
}
