package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Target;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one socket has sent to one target, what the sender was told of each datagram, and what really became of it. */
final class Journal {
    private final SimSocket sender;
    private final Target target;
    private final List<Entry> entries = new ArrayList<>();
    private final Map<SimSocket, Integer> lastReadBy = new HashMap<>();

    /** The flow of the latest sends, and the entry that was its first. */
    private Flow flow;

    private int firstOfFlow;
    private int emptiesRead;
    private boolean emptyFollowedGap;

    /** One send. Once the world has settled, one without a report was acknowledged. */
    final class Entry {
        final int index = entries.size();
        final Payload payload;
        final long sentNanos;

        /** The socket that alone may receive it, or null for whichever has the address by then. */
        final SimSocket meantFor;

        /** Whether it is known to have been in the backlog, and not just in the line before that. */
        boolean accepted;

        /** Whether its sender ended it, by a time to live or by taking it back. */
        boolean endedOnPurpose;

        boolean metDeadlineOnTheWire;

        Failure report;
        SimSocket readBy;
        long readNanos;
        boolean followedGap;

        private Entry(Payload payload, SimSocket meantFor, long sentNanos) {
            this.payload = payload;
            this.meantFor = meantFor;
            this.sentNanos = sentNanos;
        }

        Journal journal() {
            return Journal.this;
        }

        boolean isAcknowledged() {
            return report == null;
        }

        boolean isDenied() {
            return report != null && !report.mayHaveArrived();
        }

        void onReport(Failure failure) {
            check(report == null, "met two fates");
            report = failure;
            metDeadlineOnTheWire = (failure.cause() == Failure.Cause.TIMED_OUT
                            || failure.cause() == Failure.Cause.CLOSED)
                    && sender.node()
                            .hasJustPosted(
                                    sender.address().getPort(), target.address().getPort());
        }

        void onRead(SimSocket reader, boolean followsGap, long nowNanos) {
            check(readBy == null, "arrived twice");
            // What was on the wire when its connection ended is reported, and can no longer be waited for.
            boolean abandoned = report != null && report.mayHaveArrived() && report.cause() == Failure.Cause.PEER_LOST;
            check(lastReadBy.merge(reader, index, Math::max) == index || abandoned, "arrived after a later one");
            check(meantFor == null || meantFor == reader, "arrived at a stranger");
            check(
                    target.sender() == null
                            || target.sender()
                                    .peer()
                                    .node()
                                    .equals(reader.node().engine().nodeId()),
                    "arrived at its sender's successor");
            readBy = reader;
            readNanos = nowNanos;
            followedGap = followsGap;
        }

        void check(boolean holds, String otherwise) {
            if (!holds) {
                throw new AssertionError("a datagram " + otherwise + ": number " + index + " of " + Journal.this
                        + ", of " + payload.length() + " bytes, with report " + report);
            }
        }
    }

    Journal(SimSocket sender, Target target) {
        this.sender = sender;
        this.target = target;
    }

    SimSocket sender() {
        return sender;
    }

    Target target() {
        return target;
    }

    List<Entry> entries() {
        return entries;
    }

    /** A send has been given its place in {@code present}, in the backlog or in the line. */
    Entry add(Flow present, Payload payload, SimSocket meantFor, long nowNanos) {
        if (present != flow) {
            flow = present;
            firstOfFlow = entries.size();
        }
        Entry entry = new Entry(payload, meantFor, nowNanos);
        entries.add(entry);
        return entry;
    }

    /** The ordinal tells which datagrams a report is about, so empty ones are placed too. */
    void onReport(long ordinal, List<byte[]> payloads, Failure failure) {
        int index = firstOfFlow + (int) ordinal - 1;
        for (byte[] payload : payloads) {
            while (!entries.get(index).accepted) {
                index++; // It left the line, and those around it were packed together.
            }
            Entry entry = entries.get(index++);
            entry.check(entry.payload.matches(ByteBuffer.wrap(payload)), "was due to be reported, but another was");
            entry.onReport(failure);
        }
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
        boolean justReported = false;
        for (Entry entry : entries) {
            if (entry.payload.length() == 0) {
                emptiesAcknowledged += entry.isAcknowledged() ? 1 : 0;
                emptiesPossible += entry.isDenied() ? 0 : 1;
                gap = entry.isDenied() ? gap || entry.accepted : gap && !emptyFollowedGap;
            } else if (entry.readBy == null) {
                entry.check(!entry.isAcknowledged(), "was acknowledged, but never arrived");
                gap |= entry.accepted;
            } else {
                entry.check(!entry.isDenied(), "was reported as certainly lost, but arrived");
                entry.check(entry.followedGap || !gap, "follows a gap, but did not say so");
                entry.check(!entry.followedGap || justReported, "claims a gap falsely");
                gap = false;
            }
            justReported = entry.report != null;
        }
        World.check(
                emptiesAcknowledged <= emptiesRead && emptiesRead <= emptiesPossible,
                "%s: %d empty datagrams arrived, but their fates allow %d to %d",
                this,
                emptiesRead,
                emptiesAcknowledged,
                emptiesPossible);
    }

    @Override
    public String toString() {
        return sender + " to " + target;
    }
}
