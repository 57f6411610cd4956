package io.rds4j.cong.internal;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A receiving socket's room, which it hands out in turn to the flows that ask: the other side of an {@link Allowance}.
 * What nobody is waiting for is granted ahead of need, so a stream never has to ask twice, and is taken back as soon as
 * somebody is. An ordinary grant only saves bytes from crossing in vain: the node may have no memory left when they
 * come. For a <em>firm</em> one the memory is set aside. Not thread-safe.
 */
public final class Room {
    /** How long a flow has to use the room that it asked for, before others may have it. */
    public static final long PATIENCE_NANOS = 250_000_000;

    /** Far enough from where positions wrap. */
    private static final int MAX_GRANT_BYTES = 1 << 30;

    private final Socket socket;

    /** These three are the oldest first. */
    private final Set<Claim> line = new LinkedHashSet<>();

    /** Those who wait for a large message's turn, and hold up nobody else meanwhile. */
    private final Set<Claim> largeLine = new LinkedHashSet<>();

    private final Set<Claim> holders = new LinkedHashSet<>();

    /** Who may send a message that is larger than half of the room. It takes none, and so stops no other flow. */
    private @Nullable Claim oversized;

    private long promisedBytes;
    private long firmBytes;
    private long period;
    private int activeInPeriod;
    private int activeBefore;

    /** What the room needs to know of its socket. */
    public interface Socket {
        int limitBytes();

        /** The limit less what has arrived or is arriving, or less if memory is short. What is set aside is free. */
        long freeBytes();

        /** The part of the limit that is arriving. */
        long arrivingBytes();

        /** Whether a message that comes in pieces could be given its memory now. */
        boolean canBegin(int costBytes, boolean oversized);

        /** Keeps that much of the node's memory for the firm grants: those from the room, and an oversized one. */
        void setAside(long bytes, int oversizedBytes);
    }

    /** What the room knows of one flow. */
    public abstract static class Claim {
        private int position;
        private int roomBytes;

        /** The part of its room that it has said it will use. */
        private int neededBytes;

        private int askedBytes;
        private int backlogBytes;

        /** The cost of the message in pieces that it has been granted and has not begun. */
        private int largeBytes;

        private long grantedNanos;
        private long activePeriod = -1;
        private boolean firm;

        /** The most firm room that it may have. It grows with use, so that an idle flow keeps little from others. */
        private int earnedBytes;

        /** What the flow must be told. */
        public final int limitPosition() {
            return position + roomBytes;
        }

        /** The part of its room whose memory is set aside: all or nothing. */
        public final int firmBytes() {
            return firm ? roomBytes : 0;
        }

        public final boolean isWaiting() {
            return askedBytes != 0;
        }

        /** Its {@link #limitPosition} or its {@link #firmBytes} have changed. This must not call the room. */
        protected abstract void onLimitChanged();
    }

    public Room(Socket socket) {
        this.socket = socket;
    }

    /** Room that is granted and not used yet. */
    public long promisedBytes() {
        return promisedBytes;
    }

    /** The part of {@link #promisedBytes} that is firm. */
    public long firmBytes() {
        return firmBytes;
    }

    public boolean hasFirmGrants() {
        return firmBytes > 0 || (oversized != null && oversized.firm);
    }

    public boolean hasWaiters() {
        return !line.isEmpty() || hasLargeWaiters();
    }

    public boolean hasLargeWaiters() {
        return !largeLine.isEmpty();
    }

    /** Whether a message is too large to be counted against the room. */
    public boolean isOversized(int costBytes) {
        return costBytes > socket.limitBytes() / 2;
    }

    /** Puts a flow in line for a message of {@code costBytes}. It gives up its room, unless that is firm and will do. */
    public void ask(Claim claim, int position, int costBytes, int backlogBytes, boolean firm, long nowNanos) {
        claim.position = position;
        if (firm && claim.firmBytes() >= costBytes) {
            if (hasWaiters() || claim == oversized) {
                claim.onLimitChanged();
            } else {
                grant(claim, claim.roomBytes, nowNanos);
            }
            return;
        }
        forget(claim);
        claim.firm = firm;

        claim.askedBytes = costBytes;
        claim.backlogBytes = Math.max(costBytes, backlogBytes);
        claim.earnedBytes = firm ? Math.min(Math.max(claim.earnedBytes, claim.backlogBytes), MAX_GRANT_BYTES) : 0;
        (isOversized(costBytes) ? largeLine : line).add(claim);
    }

    /** A message has begun to arrive, which took its flow to {@code position}. Tells whether its room was promised. */
    public boolean spend(Claim claim, int position, long nowNanos) {
        int spentBytes = position - claim.position;
        boolean promised = spentBytes >= 0 && spentBytes <= claim.roomBytes && claim != oversized;
        claim.position = position;
        claim.largeBytes = 0;
        if (promised && claim.firm) {
            claim.earnedBytes = (int) Math.min((long) claim.earnedBytes + spentBytes, MAX_GRANT_BYTES);
        }
        claim.neededBytes = promised ? Math.max(0, claim.neededBytes - spentBytes) : 0;
        setRoom(claim, promised ? claim.roomBytes - spentBytes : 0);
        noteActive(claim, nowNanos);
        return promised;
    }

    /** Brings a sending flow back to its share before it runs out, unless others are waiting. */
    public void topUp(Claim claim, long nowNanos) {
        int shareBytes = shareOf(claim);
        int lackingBytes = shareBytes - claim.roomBytes;
        if (lackingBytes > shareBytes / 4 && line.isEmpty() && claim.askedBytes == 0) {
            long bytes = Math.min(lackingBytes, makeFree(lackingBytes, false, nowNanos));
            if (bytes > shareBytes / 4) {
                grant(claim, claim.roomBytes + (int) bytes, nowNanos);
            }
        }
    }

    /** Grants what it can, in order of arrival. While anyone still waits, call it again as time passes or room comes. */
    public void serve(long nowNanos) {
        if (oversized != null && isStale(oversized, nowNanos) && hasLargeWaiters()) {
            takeBack(oversized, oversized.roomBytes);
        }
        while (hasLargeWaiters() && serveLarge(firstOf(largeLine), nowNanos)) {
            largeLine.remove(firstOf(largeLine));
        }
        while (!line.isEmpty()) {
            Claim next = firstOf(line);
            if (next.askedBytes > LinkWindow.MIN_PIECE_BYTES && !canBeginLarge(next, nowNanos)) {
                largeLine.add(next);
            } else if (!serveFromRoom(next, nowNanos)) {
                return;
            }
            line.remove(next);
        }
    }

    /** Makes ordinary grants of the firm ones that have had their time, so that no memory is kept for an idle flow. */
    public void softenStale(long nowNanos) {
        for (Claim holder : holders) {
            softenIfStale(holder, nowNanos);
        }
        if (oversized != null) {
            softenIfStale(oversized, nowNanos);
        }
    }

    public void softenAll() {
        softenStale(Long.MAX_VALUE);
    }

    /** Lets every waiting flow send its message, so that it learns from the refusal that the socket has gone. */
    public void dismissWaiters() {
        for (Set<Claim> waiting : List.of(line, largeLine)) {
            for (Claim claim : List.copyOf(waiting)) {
                waiting.remove(claim);
                claim.firm = false;
                grant(claim, claim.askedBytes, 0);
            }
        }
    }

    /** Frees a flow's room and its place in line, and does not tell it. */
    public void forget(Claim claim) {
        if (claim.askedBytes != 0) {
            claim.askedBytes = 0;
            line.remove(claim);
            largeLine.remove(claim);
        }
        claim.neededBytes = 0;
        setRoom(claim, 0);
    }

    private boolean serveLarge(Claim claim, long nowNanos) {
        if (!isOversized(claim.askedBytes)) {
            return canBeginLarge(claim, nowNanos) && serveFromRoom(claim, nowNanos);
        } else if (oversized != null || !socket.canBegin(claim.askedBytes, true)) {
            return false;
        }
        oversized = claim;
        claim.roomBytes = claim.askedBytes;
        setAside();
        claim.askedBytes = 0;
        claim.grantedNanos = nowNanos;
        claim.onLimitChanged();
        return true;
    }

    /** Messages in pieces may be slow to arrive, so none is let in while they have half of the room. */
    private boolean canBeginLarge(Claim claim, long nowNanos) {
        long takenBytes = socket.arrivingBytes();
        for (Claim holder : holders) {
            takenBytes += isStale(holder, nowNanos) ? 0 : holder.largeBytes;
        }
        return takenBytes < socket.limitBytes() / 2 && socket.canBegin(claim.askedBytes, false);
    }

    private boolean serveFromRoom(Claim claim, long nowNanos) {
        noteActive(claim, nowNanos);
        int wantedBytes = Math.max(claim.askedBytes, shareOf(claim));
        int bytes = (int) Math.min(wantedBytes, makeFree(wantedBytes, true, nowNanos));
        if (bytes < claim.askedBytes) {
            return false;
        }
        claim.neededBytes = Math.min(bytes, claim.backlogBytes);
        claim.largeBytes = claim.askedBytes > LinkWindow.MIN_PIECE_BYTES ? claim.askedBytes : 0;
        grant(claim, bytes, nowNanos);
        return true;
    }

    /**
     * Takes back unused room, the oldest grant first, until {@code wantedBytes} are free, and returns how many are. Fresh
     * grants are touched only for a flow that is waiting, and only in the part that was ahead of need, and not firm.
     */
    private long makeFree(int wantedBytes, boolean forWaiter, long nowNanos) {
        long freeBytes = socket.freeBytes();
        long shortBytes = Math.min(wantedBytes, freeBytes) - (freeBytes - promisedBytes);
        for (Iterator<Claim> oldest = shortBytes > 0 ? holders.iterator() : null;
                oldest != null && shortBytes > 0 && oldest.hasNext(); ) {
            Claim holder = oldest.next();
            boolean stale = isStale(holder, nowNanos);
            if (!stale && !forWaiter) {
                break;
            }
            int keptBytes = stale ? 0 : Math.max(holder.neededBytes, holder.firmBytes());
            int bytes = (int) Math.min(shortBytes, holder.roomBytes - keptBytes);
            if (bytes == holder.roomBytes) {
                oldest.remove();
            }
            takeBack(holder, bytes);
            shortBytes -= bytes;
        }
        return freeBytes - promisedBytes;
    }

    private void takeBack(Claim holder, int bytes) {
        if (bytes > 0) {
            setRoom(holder, holder.roomBytes - bytes);
            holder.neededBytes = Math.min(holder.neededBytes, holder.roomBytes);
            holder.onLimitChanged();
        }
    }

    private void grant(Claim claim, int roomBytes, long nowNanos) {
        holders.remove(claim);
        holders.add(claim);
        setRoom(claim, roomBytes);
        claim.askedBytes = 0;
        claim.grantedNanos = nowNanos;
        claim.onLimitChanged();
    }

    private void setRoom(Claim claim, int roomBytes) {
        if (claim == oversized) {
            oversized = null;
            claim.roomBytes = 0;
        }
        int changeBytes = roomBytes - claim.roomBytes;
        promisedBytes += changeBytes;
        claim.roomBytes = roomBytes;
        if (claim.firm) {
            firmBytes += changeBytes;
            setAside();
        }
        if (roomBytes == 0) {
            holders.remove(claim);
        }
    }

    private void softenIfStale(Claim claim, long nowNanos) {
        if (claim.firm && isStale(claim, nowNanos)) {
            firmBytes -= claim == oversized ? 0 : claim.roomBytes;
            claim.firm = false;
            claim.earnedBytes = 0;
            setAside();
            claim.onLimitChanged();
        }
    }

    private void setAside() {
        socket.setAside(firmBytes, oversized == null ? 0 : oversized.firmBytes());
    }

    /** The limit, divided among the flows that are waiting or have lately sent. */
    private int shareOf(Claim claim) {
        int flows = Math.max(Math.max(activeInPeriod, activeBefore), Math.max(line.size(), 1));
        return Math.min(socket.limitBytes() / flows, claim.firm ? claim.earnedBytes : MAX_GRANT_BYTES);
    }

    private void noteActive(Claim claim, long nowNanos) {
        long now = nowNanos / PATIENCE_NANOS;
        if (now != period) {
            activeBefore = now == period + 1 ? activeInPeriod : 0;
            activeInPeriod = 0;
            period = now;
        }
        if (claim.activePeriod != now) {
            claim.activePeriod = now;
            activeInPeriod++;
        }
    }

    private static boolean isStale(Claim claim, long nowNanos) {
        return nowNanos - claim.grantedNanos >= PATIENCE_NANOS;
    }

    private static Claim firstOf(Set<Claim> claims) {
        return claims.iterator().next();
    }
}
