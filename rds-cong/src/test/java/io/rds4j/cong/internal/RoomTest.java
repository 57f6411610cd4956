package io.rds4j.cong.internal;

import static io.rds4j.cong.internal.Room.PATIENCE_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** One example for each rule of a room that the properties leave open. */
class RoomTest implements Room.Socket {
    private static final int KIB = 1024;
    private static final int LIMIT_BYTES = 1024 * KIB;
    private static final int LARGE_BYTES = LIMIT_BYTES / 4;
    private static final long START_NANOS = 10 * PATIENCE_NANOS;

    private final Room room = new Room(this);
    private long arrivingBytes;
    private long setAsideBytes;

    @Test
    void onlyWhatLiesWithinAGrantWasPromised() {
        Flow flow = ask(KIB, START_NANOS);
        assertThat(flow.limitPosition()).isEqualTo(LIMIT_BYTES);

        assertThat(room.spend(flow, 0, START_NANOS)).isTrue();
        assertThat(room.spend(flow, KIB, START_NANOS)).isTrue();
        assertThat(room.promisedBytes()).isEqualTo(LIMIT_BYTES - KIB);
        assertThat(room.spend(flow, LIMIT_BYTES, START_NANOS)).isTrue();
        assertThat(room.spend(flow, LIMIT_BYTES + 1, START_NANOS)).isFalse();
        assertThat(room.promisedBytes()).isZero();
    }

    @Test
    void aNewcomerGetsTheRoomThatAnotherHasNotSaidItNeeds() {
        Flow first = ask(KIB, START_NANOS);
        Flow second = ask(KIB, START_NANOS);

        assertThat(first.told).isEqualTo(LIMIT_BYTES / 2);
        assertThat(second.told).isEqualTo(LIMIT_BYTES / 2);
    }

    @Test
    void neededRoomIsTakenBackOnlyOnceItsHolderHasHadItsTime() {
        Flow slow = new Flow();
        room.ask(slow, 0, KIB, LIMIT_BYTES, false, START_NANOS);
        room.serve(START_NANOS);

        Flow next = ask(KIB, START_NANOS + PATIENCE_NANOS - 1);
        assertThat(next.isWaiting()).isTrue();
        room.serve(START_NANOS + PATIENCE_NANOS);

        assertThat(next.isWaiting()).isFalse();
        assertThat(slow.told + next.told).isEqualTo(LIMIT_BYTES);
    }

    @Test
    void messagesInPiecesTakeHalfTheRoomAndHoldUpNoSmallOne() {
        arrivingBytes = LARGE_BYTES;
        Flow second = ask(LARGE_BYTES, START_NANOS);
        Flow third = ask(LARGE_BYTES, START_NANOS);
        Flow small = ask(LinkWindow.MIN_PIECE_BYTES, START_NANOS);

        assertThat(second.isWaiting()).isFalse();
        assertThat(third.isWaiting()).isTrue();
        assertThat(small.isWaiting()).isFalse();

        room.serve(START_NANOS + PATIENCE_NANOS);
        assertThat(third.isWaiting())
                .as("once the second has let its turn pass")
                .isFalse();
    }

    @Test
    void oneOversizedMessageIsLetInAtATimeUntilItsTurnHasPassed() {
        assertThat(room.isOversized(LIMIT_BYTES / 2)).isFalse();
        Flow first = ask(LIMIT_BYTES, START_NANOS);
        Flow second = ask(LIMIT_BYTES, START_NANOS);
        assertThat(first.told).isEqualTo(LIMIT_BYTES);
        assertThat(second.isWaiting()).isTrue();

        room.serve(START_NANOS + PATIENCE_NANOS);

        assertThat(first.told).isZero();
        assertThat(second.told).isEqualTo(LIMIT_BYTES);
        assertThat(room.spend(second, LIMIT_BYTES, START_NANOS + PATIENCE_NANOS))
                .as("it is not counted")
                .isFalse();
    }

    @Test
    void aFirmGrantGrowsWithUseAndKeepsItsMemoryUntilItIsStale() {
        Flow firm = askFirmly(KIB);
        assertThat(setAsideBytes).isEqualTo(KIB);
        room.spend(firm, KIB, START_NANOS);
        room.topUp(firm, START_NANOS);

        room.softenStale(START_NANOS + PATIENCE_NANOS - 1);
        assertThat(setAsideBytes).isEqualTo(2 * KIB).isEqualTo(room.firmBytes());

        room.softenStale(START_NANOS + PATIENCE_NANOS);
        assertThat(setAsideBytes).isZero();
        assertThat(firm.toldFirm).isFalse();
        assertThat(firm.told).isEqualTo(3 * KIB);
    }

    @Test
    void firmRoomIsNotTakenBackThoughItIsAheadOfNeed() {
        Flow firm = askFirmly(KIB);
        room.spend(firm, KIB, START_NANOS);
        room.topUp(firm, START_NANOS);
        arrivingBytes = LIMIT_BYTES - 2 * KIB;

        assertThat(ask(KIB, START_NANOS).isWaiting()).isTrue();
    }

    @Test
    void askingAgainLosesNoFirmRoom() {
        Flow firm = askFirmly(KIB);
        arrivingBytes = LIMIT_BYTES;

        room.ask(firm, KIB, KIB, KIB, true, START_NANOS + PATIENCE_NANOS - 1);
        room.softenStale(START_NANOS + PATIENCE_NANOS);

        assertThat(firm.told).isEqualTo(2 * KIB);
        assertThat(firm.toldFirm).isTrue();
    }

    @Test
    void anOversizedGrantCanBeFirmTooAndIsNoPartOfTheRoom() {
        askFirmly(LIMIT_BYTES);
        assertThat(setAsideBytes).isEqualTo(LIMIT_BYTES);
        assertThat(room.firmBytes()).isZero();
        assertThat(room.hasFirmGrants()).isTrue();

        room.softenAll();

        assertThat(setAsideBytes).isZero();
        assertThat(room.hasFirmGrants()).isFalse();
    }

    @Test
    void aClosingSocketLetsItsWaitersLearnOfIt() {
        arrivingBytes = LIMIT_BYTES;
        Flow flow = ask(KIB, START_NANOS);
        assertThat(flow.isWaiting()).isTrue();

        room.dismissWaiters();

        assertThat(flow.told).isEqualTo(KIB);
        assertThat(room.hasWaiters()).isFalse();
    }

    @Override
    public int limitBytes() {
        return LIMIT_BYTES;
    }

    @Override
    public long freeBytes() {
        return LIMIT_BYTES - arrivingBytes;
    }

    @Override
    public long arrivingBytes() {
        return arrivingBytes;
    }

    @Override
    public boolean canBegin(int costBytes, boolean oversized) {
        return true;
    }

    @Override
    public void setAside(long bytes, int oversizedBytes) {
        setAsideBytes = bytes + oversizedBytes;
    }

    private Flow ask(int costBytes, long nowNanos) {
        Flow flow = new Flow();
        room.ask(flow, 0, costBytes, costBytes, false, START_NANOS);
        room.serve(nowNanos);
        return flow;
    }

    private Flow askFirmly(int costBytes) {
        Flow flow = new Flow();
        room.ask(flow, 0, costBytes, costBytes, true, START_NANOS);
        room.serve(START_NANOS);
        return flow;
    }

    private static final class Flow extends Room.Claim {
        /** The last limit that it was told of. */
        int told;

        boolean toldFirm;

        @Override
        protected void onLimitChanged() {
            told = limitPosition();
            toldFirm = firmBytes() > 0;
        }
    }
}
