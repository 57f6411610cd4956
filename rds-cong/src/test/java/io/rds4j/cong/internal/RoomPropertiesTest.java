package io.rds4j.cong.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;

/** One {@link Room}, and flows with an {@link Allowance} each, whose questions, messages and grants cross on the way. */
class RoomPropertiesTest {
    private static final String SEED = "16385";
    private static final int KIB = 1024;
    private static final int FLOWS = 5;

    enum Action {
        SEND,
        CARRY_FORTH,
        CARRY_BACK,
        READ,
        WAIT,
        SOFTEN,
        CHANGE_FIRMNESS,
        BREAK_LINK
    }

    record Step(Action action, int flow, int lengthBytes) {}

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Action> actions = Arbitraries.frequency(
                Tuple.of(6, Action.SEND),
                Tuple.of(8, Action.CARRY_FORTH),
                Tuple.of(8, Action.CARRY_BACK),
                Tuple.of(3, Action.READ),
                Tuple.of(1, Action.WAIT),
                Tuple.of(1, Action.SOFTEN),
                Tuple.of(2, Action.CHANGE_FIRMNESS),
                Tuple.of(1, Action.BREAK_LINK));
        return Combinators.combine(actions, Arbitraries.integers().between(0, FLOWS - 1), lengths())
                .as(Step::new)
                .list()
                .ofMinSize(30)
                .ofMaxSize(200);
    }

    @Provide
    Arbitrary<Integer> lengths() {
        return Arbitraries.of(0, 300, 3000, 10_000, 60_000, 100_000, 600_000);
    }

    @Provide
    Arbitrary<Integer> limits() {
        return Arbitraries.of(4 * KIB, 100_000, 256 * KIB, 4096 * KIB);
    }

    @Property(seed = SEED, tries = 300)
    void noMoreIsPromisedThanIsFreeAndEveryoneIsServedInTheEnd(
            @ForAll("limits") int limitBytes, @ForAll("steps") List<Step> steps, @ForAll boolean nearWrap) {
        Model model = new Model(limitBytes, FLOWS, nearWrap);
        for (Step step : steps) {
            Model.Flow flow = model.flows.get(step.flow());
            switch (step.action()) {
                case SEND -> flow.send(step.lengthBytes());
                case CARRY_FORTH -> runFirst(flow.forth);
                case CARRY_BACK -> runFirst(flow.back);
                case READ -> model.heldBytes = 0;
                case WAIT -> model.nowNanos += Room.PATIENCE_NANOS / 2;
                case SOFTEN -> model.room.softenStale(model.nowNanos);
                case CHANGE_FIRMNESS -> flow.firm = !flow.firm;
                case BREAK_LINK -> flow.breakLink();
            }
            model.serve();
        }

        for (int round = 0;
                round < 2 * steps.size() && model.flows.stream().anyMatch(flow -> !flow.backlog.isEmpty());
                round++) {
            model.nowNanos += Room.PATIENCE_NANOS;
            model.heldBytes = 0;
            model.carryAll();
        }
        assertThat(model.flows).allMatch(flow -> flow.backlog.isEmpty());
        model.flows.forEach(model.room::forget);
        assertThat(model.room.promisedBytes()).isZero();
        assertThat(model.setAsideBytes).isZero();
        assertThat(model.room.hasWaiters()).isFalse();
    }

    @Property(seed = SEED, tries = 100)
    void equalSendersGetEqualSharesAndNoByteCrossesInVain(
            @ForAll("limits") int limitBytes,
            @ForAll @IntRange(min = 2, max = 30) int senders,
            @ForAll @IntRange(min = 3000, max = 600_000) int lengthBytes) {
        Model model = new Model(limitBytes, senders, false);
        int each = 10 * Math.max(1, limitBytes / lengthBytes / senders);
        model.heldBytes = limitBytes + 1L; // So that all stand in line before the first is served.
        model.flows.forEach(flow -> IntStream.range(0, 2 * each).forEach(i -> flow.send(lengthBytes)));
        model.carryAll();

        for (int round = 0; model.flows.stream().noneMatch(flow -> flow.arrivals >= each); round++) {
            assertThat(round).isLessThan(senders * each);
            model.heldBytes = 0;
            model.carryAll();
            assertThat(model.heldBytes)
                    .as("what a socket admits")
                    .isLessThanOrEqualTo(Math.max(2L * limitBytes, limitBytes + Allowance.costOf(lengthBytes)));
        }

        assertThat(model.flows).allSatisfy(flow -> assertThat(flow.arrivals).isGreaterThanOrEqualTo(each / 2));
    }

    @Property(seed = SEED, tries = 100)
    void aLoneStreamThatIsReadAsksOnlyOnce(
            @ForAll @IntRange(min = 3000, max = 60_000) int lengthBytes, @ForAll boolean nearWrap) {
        Model model = new Model(1024 * KIB, 1, nearWrap);
        Model.Flow flow = model.flows.get(0);

        for (int i = 0; i < 500; i++) {
            flow.send(lengthBytes);
            model.carryAll();
            model.heldBytes = 0;
        }

        assertThat(flow.arrivals).isEqualTo(500);
        assertThat(flow.questions).isEqualTo(1);
    }

    @Property(seed = SEED, tries = 100)
    void roomThatIsNotUsedGoesToThoseWhoWait(
            @ForAll("limits") int limitBytes, @ForAll @IntRange(min = 3000, max = 600_000) int lengthBytes) {
        Model model = new Model(limitBytes, 2, false);
        Model.Flow silent = model.flows.get(0);
        Model.Flow waiter = model.flows.get(1);
        IntStream.rangeClosed(0, limitBytes / lengthBytes).forEach(i -> silent.send(lengthBytes));
        runFirst(silent.forth);
        model.serve();
        waiter.send(lengthBytes);
        runFirst(waiter.forth);
        model.serve();
        assertThat(waiter.isWaiting() || waiter.roomBytes() > 0).isTrue();

        model.nowNanos += Room.PATIENCE_NANOS;
        model.serve();

        assertThat(waiter.roomBytes()).isGreaterThanOrEqualTo(lengthBytes);
    }

    @Property(seed = SEED)
    void aCostIsThePowerOfTwoThatHoldsTheMessage(@ForAll @IntRange(max = 1 << 30) int lengthBytes) {
        int costBytes = Allowance.costOf(lengthBytes);

        assertThat(Integer.bitCount(costBytes)).isEqualTo(1);
        assertThat(costBytes).isGreaterThanOrEqualTo(Math.max(256, lengthBytes));
        assertThat(costBytes == 256 || costBytes / 2 < lengthBytes).isTrue();
    }

    @Property(seed = SEED)
    void withoutRoomOnlyALittleGoesUnaskedAndNothingToAPausedPort(
            @ForAll @IntRange(max = 3000) int lengthBytes,
            @ForAll @IntRange(max = 3000) int unacknowledgedBytes,
            @ForAll boolean paused) {
        assertThat(new Allowance().trySpend(lengthBytes, unacknowledgedBytes, paused))
                .isEqualTo(!paused && lengthBytes + unacknowledgedBytes <= Allowance.UNASKED_BYTES);
    }

    private static void runFirst(Queue<Runnable> path) {
        if (!path.isEmpty()) {
            path.remove().run();
        }
    }

    /** A socket that refuses nothing, so that whatever overfills it shows. */
    private static final class Model implements Room.Socket {
        final Room room = new Room(this);
        final List<Flow> flows = new ArrayList<>();
        final int limitBytes;
        long heldBytes;
        long setAsideBytes;
        long nowNanos;

        Model(int limitBytes, int count, boolean nearWrap) {
            this.limitBytes = limitBytes;
            IntStream.range(0, count).forEach(i -> flows.add(new Flow(nearWrap)));
        }

        @Override
        public int limitBytes() {
            return limitBytes;
        }

        @Override
        public long arrivingBytes() {
            return 0;
        }

        @Override
        public long freeBytes() {
            return limitBytes - heldBytes;
        }

        @Override
        public boolean canBegin(int costBytes, boolean oversized) {
            return !oversized || heldBytes <= limitBytes;
        }

        @Override
        public void setAside(long bytes, int oversizedBytes) {
            setAsideBytes = bytes + oversizedBytes;
        }

        void serve() {
            checkPromise(() -> room.serve(nowNanos));
        }

        void carryAll() {
            do {
                flows.forEach(flow -> runFirst(flow.back));
                flows.forEach(flow -> runFirst(flow.forth));
                serve();
            } while (flows.stream().anyMatch(flow -> !flow.forth.isEmpty() || !flow.back.isEmpty()));
        }

        private void checkPromise(Runnable granting) {
            long before = room.promisedBytes();
            granting.run();
            long granted = flows.stream().mapToLong(Flow::roomBytes).sum();
            long oversized = granted - room.promisedBytes();
            assertThat(setAsideBytes)
                    .isEqualTo(flows.stream().mapToLong(Flow::firmBytes).sum());
            assertThat(room.promisedBytes()).isBetween(0L, Math.max(before, freeBytes()));
            assertThat(oversized == 0
                            || flows.stream()
                                    .anyMatch(flow ->
                                            flow.roomBytes() == oversized && room.isOversized(flow.roomBytes())))
                    .as("at most one grant goes uncounted")
                    .isTrue();
        }

        /** Both ends of one flow, and the path between them. */
        final class Flow extends Room.Claim {
            final Allowance allowance = new Allowance();
            final Queue<Integer> backlog = new ArrayDeque<>();
            final Queue<Runnable> forth = new ArrayDeque<>();
            final Queue<Runnable> back = new ArrayDeque<>();
            int heardPosition;
            int arrivals;
            int questions;
            boolean firm;

            Flow(boolean nearWrap) {
                for (int cost = 1 << 30; nearWrap && cost >= 64 * KIB; cost /= 2) {
                    allowance.onGrant(allowance.position() + cost);
                    assertThat(allowance.trySpend(cost, 0, true)).isTrue();
                }
            }

            int roomBytes() {
                return limitPosition() - heardPosition;
            }

            void send(int lengthBytes) {
                backlog.add(lengthBytes);
                proceed();
            }

            void breakLink() {
                forth.clear();
                back.clear();
                room.forget(this);
                allowance.reset();
                proceed();
            }

            @Override
            protected void onLimitChanged() {
                int limit = limitPosition();
                back.add(() -> {
                    allowance.onGrant(limit);
                    proceed();
                });
            }

            private void proceed() {
                while (!backlog.isEmpty() && !allowance.isWaiting()) {
                    int length = backlog.element();
                    boolean paid = allowance.trySpend(length, (long) KIB * forth.size(), false);
                    int position = allowance.position();
                    if (paid) {
                        backlog.remove();
                        forth.add(() -> arrive(position, Allowance.costOf(length)));
                    } else {
                        int backlogBytes =
                                backlog.stream().mapToInt(Integer::intValue).sum();
                        allowance.onAsked(length);
                        questions++;
                        forth.add(() -> {
                            heardPosition = position;
                            room.ask(this, position, Allowance.costOf(length), backlogBytes, firm, nowNanos);
                        });
                    }
                }
            }

            private void arrive(int position, int costBytes) {
                room.spend(this, position, nowNanos);
                heardPosition = position;
                heldBytes += costBytes;
                arrivals++;
                checkPromise(() -> room.topUp(this, nowNanos));
            }
        }
    }
}
