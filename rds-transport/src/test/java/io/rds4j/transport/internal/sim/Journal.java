package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.SendQueue;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What one socket has sent to one address, what the sender was told of each datagram, and what really became of it.
 *
 * <p>A payload begins and ends with a stamp: the journal's number and the datagram's. An empty one has no room for
 * that, so only one journal of each node may hold empty ones, and those are counted instead.
 */
final class Journal {
    static final int STAMP_BYTES = Long.BYTES;

    private static final byte[] PAYLOAD = new byte[256 * 1024];

    private final int number;
    private final SimSocket sender;
    private final InetSocketAddress destination;
    private final Ledger ledger;
    private final List<Entry> entries = new ArrayList<>();

    /** Datagrams meet their fate in order, and this many are known to have. */
    private int settled;

    private long unsettledBytes;
    private final Map<SimSocket, Integer> lastReadBy = new HashMap<>();
    private int emptiesRead;
    private boolean emptyFollowedGap;

    /** One datagram. With neither a report nor an excuse, it was acknowledged. */
    static final class Entry {
        int length;
        SimSocket meantFor;
        Failure report;
        boolean senderDied;
        SimSocket readBy;
        boolean followedGap;

        boolean isAcknowledged() {
            return report == null && !senderDied;
        }

        boolean isDenied() {
            return report != null && !report.mayHaveArrived();
        }
    }

    Journal(Ledger ledger, int number, SimSocket sender, InetSocketAddress destination) {
        this.ledger = ledger;
        this.number = number;
        this.sender = sender;
        this.destination = destination;
    }

    SimSocket sender() {
        return sender;
    }

    InetSocketAddress destination() {
        return destination;
    }

    List<Entry> entries() {
        return entries;
    }

    /** The nearest length at which a datagram of this journal can be recognised. */
    int trackableLength(int length) {
        return length == 0 && ledger.claimEmpties(this) ? 0 : Math.max(length, 2 * STAMP_BYTES);
    }

    /** The next datagram, at the start of an array that is lent until the next call. */
    byte[] nextPayload(int length) {
        if (length > 0) {
            long stamp = stampOf(entries.size());
            ByteBuffer.wrap(PAYLOAD).putLong(0, stamp).putLong(length - STAMP_BYTES, stamp);
        }
        return PAYLOAD;
    }

    void onAccepted(int length, SimSocket meantFor) {
        Entry entry = new Entry();
        entry.length = length;
        entry.meantFor = meantFor;
        entries.add(entry);
        unsettledBytes += length + SendQueue.OVERHEAD_BYTES;
    }

    /** What is still pending after a report tells which datagrams it is about, so empty ones are placed too. */
    void onReport(List<byte[]> payloads, long pendingBytes, Failure failure) {
        int settledBefore = settled;
        settleDownTo(pendingBytes);
        int index = settled - payloads.size();
        check(index >= settledBefore, index, "was reported after it had met its fate");
        for (byte[] payload : payloads) {
            Entry entry = entries.get(index);
            boolean same = payload.length == entry.length
                    && (entry.length == 0 || ByteBuffer.wrap(payload).getLong() == stampOf(index));
            check(same, index, "was due to be reported, but another payload was");
            entry.report = failure;
            index++;
        }
    }

    void onSenderDied(long pendingBytes) {
        settleDownTo(pendingBytes);
        entries.subList(settled, entries.size()).forEach(entry -> entry.senderDied = true);
    }

    void onRead(SimSocket reader, int index, int length, boolean followsGap) {
        Entry entry = entries.get(index);
        check(entry.length == length, index, "arrived with another length");
        check(entry.readBy == null, index, "arrived twice");
        Integer previous = lastReadBy.put(reader, index);
        check(previous == null || previous < index, index, "arrived after a later one");
        check(entry.meantFor == null || entry.meantFor == reader, index, "arrived at a stranger");
        entry.readBy = reader;
        entry.followedGap = followsGap;
    }

    void onEmptyRead(boolean followsGap) {
        emptiesRead++;
        emptyFollowedGap |= followsGap;
    }

    /** Checks each fate against the facts. Nothing may be under way. */
    void verify() {
        int emptiesAcknowledged = 0;
        int emptiesPossible = 0;
        boolean gap = false;
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (entry.length == 0) {
                emptiesAcknowledged += entry.isAcknowledged() ? 1 : 0;
                emptiesPossible += entry.isDenied() ? 0 : 1;
                gap = entry.isDenied() || (gap && !emptyFollowedGap);
            } else if (entry.readBy == null) {
                check(!entry.isAcknowledged(), i, "was acknowledged, but never arrived");
                gap = true;
            } else {
                check(!entry.isDenied(), i, "was reported as certainly lost, but arrived");
                check(entry.followedGap || !gap, i, "follows a gap, but did not say so");
                check(!entry.followedGap || (i > 0 && entries.get(i - 1).report != null), i, "claims a gap falsely");
                gap = false;
            }
        }
        World.check(
                emptiesAcknowledged <= emptiesRead && emptiesRead <= emptiesPossible,
                "%s: %d empty datagrams arrived, but their fates allow %d to %d",
                this,
                emptiesRead,
                emptiesAcknowledged,
                emptiesPossible);
    }

    void check(boolean holds, int index, String otherwise) {
        if (!holds) {
            Failure report = index < 0 ? null : entries.get(index).report;
            throw new AssertionError(
                    "a datagram " + otherwise + ": number " + index + " of " + this + ", with report " + report);
        }
    }

    @Override
    public String toString() {
        return sender + " to " + destination;
    }

    private void settleDownTo(long pendingBytes) {
        while (unsettledBytes > pendingBytes) {
            unsettledBytes -= entries.get(settled++).length + SendQueue.OVERHEAD_BYTES;
        }
        World.check(unsettledBytes == pendingBytes, "%s: no run of datagrams makes %d bytes", this, pendingBytes);
    }

    private long stampOf(int index) {
        return (long) number << Integer.SIZE | index;
    }
}
