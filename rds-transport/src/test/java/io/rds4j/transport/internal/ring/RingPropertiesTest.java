package io.rds4j.transport.internal.ring;

import static io.rds4j.transport.internal.ring.ModelQueuePair.check;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.ring.ModelQueuePair.Frame;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;
import net.jqwik.api.statistics.StatisticsReport;

/**
 * Generated schedules over two real rings. Besides what a property asserts, the model checks in every run that credits
 * are conserved, that no frame arrives without a buffer, that no slot or buffer is reused early, and every payload.
 */
@PropertyDefaults(tries = 200, edgeCases = EdgeCasesMode.NONE)
class RingPropertiesTest {
    private static final String SEED = "16385";

    enum Action {
        SEND,
        SEND_BURST,
        SEND_CONTROL,
        TURN,
        CARRY,
        COMPLETE,
        FLOOD,
        PASS_TIME
    }

    record Step(Action action, boolean onLeft, int amount) {}

    record Shape(int depth, int frameBytes, long startPosition, boolean immediate, boolean ackRequest) {
        ModelPair connect() {
            ModelPair pair = new ModelPair(depth, frameBytes, startPosition);
            pair.ends().forEach(end -> end.queuePair.immediate = immediate);
            pair.ends().forEach(end -> end.queuePair.hasAckRequest = ackRequest);
            return pair;
        }
    }

    @Provide
    Arbitrary<Shape> shapes() {
        Arbitrary<Integer> depths = Arbitraries.oneOf(
                Arbitraries.of(32, 33, 47, 48, 64, 255, 256, 257, 1024, 1100),
                Arbitraries.integers().between(32, 600));
        Arbitrary<Long> starts = Combinators.combine(
                        Arbitraries.of(0L, 1L << 31, 1L << 32, Long.MIN_VALUE),
                        Arbitraries.integers().between(0, 100))
                .as((boundary, lead) -> boundary - lead);
        Arbitrary<Boolean> either = Arbitraries.of(false, true);
        return Combinators.combine(depths, Arbitraries.of(2, 7, 16), starts, either, either)
                .as(Shape::new);
    }

    @Provide
    Arbitrary<List<Step>> schedules() {
        Arbitrary<Action> actions = Arbitraries.frequency(
                Tuple.of(3, Action.SEND),
                Tuple.of(1, Action.SEND_BURST),
                Tuple.of(1, Action.SEND_CONTROL),
                Tuple.of(8, Action.TURN),
                Tuple.of(4, Action.CARRY),
                Tuple.of(3, Action.COMPLETE),
                Tuple.of(1, Action.FLOOD),
                Tuple.of(1, Action.PASS_TIME));
        Arbitrary<Integer> amounts = Arbitraries.oneOf(
                Arbitraries.integers().between(0, 40), Arbitraries.integers().between(0, 1500));
        return Combinators.combine(actions, Arbitraries.of(true, false), amounts)
                .as(Step::new)
                .list()
                .ofMaxSize(150);
    }

    @Property(seed = SEED, tries = 1000)
    @StatisticsReport(onFailureOnly = true)
    void noScheduleDeadlocksWithTrafficBothWays(@ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps)
            throws IOException {
        ModelPair pair = play(shape, steps);

        assertEverythingArrives(pair);

        requireSometimes("the last credit is held", pair.left.count(Counter.LAST_CREDIT_HELD) > 0);
        requireSometimes("the send ring is full", pair.left.count(Counter.SEND_RING_STALLS) > 0);
        requireSometimes("a grant is capped", countHeaders(pair.left.queuePair.sent, h -> h.credit() == 255) > 0);
    }

    @Property(seed = SEED)
    void noScheduleDeadlocksWithTrafficOneWay(@ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps)
            throws IOException {
        List<Step> oneWay = steps.stream()
                .map(step -> switch (step.action()) {
                    case SEND, SEND_BURST, SEND_CONTROL -> new Step(step.action(), true, step.amount());
                    default -> step;
                })
                .toList();
        assertEverythingArrives(play(shape, oneWay));
    }

    @Property(seed = SEED)
    void whenTrafficStopsTheAcksStopToo(@ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps)
            throws IOException {
        ModelPair pair = play(shape, steps);
        pair.runUntilStill();
        int framesBefore = framesSent(pair);

        pair.runUntilQuiet();

        // Each end owes at most its ack, and the batch of credits that the other's ack may complete.
        assertThat(framesSent(pair) - framesBefore).isLessThanOrEqualTo(4);
        for (ModelEnd end : pair.ends()) {
            assertThat(end.messagesUnacknowledged()).isZero();
            assertThat(end.link.credits().postedCredits()).isLessThan(16);
            assertThat(end.queuePair.armed).as("asleep").isTrue();
        }
    }

    @Property(seed = SEED)
    void everySlotIsFreedAlthoughFewRequestsAreSignalled(
            @ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps) throws IOException {
        ModelPair pair = play(shape, steps);
        pair.runUntilQuiet();

        for (ModelEnd end : pair.ends()) {
            assertThat(end.link.usage().slotsInUse()).isZero();
            assertThat(end.heldBytes()).isZero();
            List<Frame> sent = end.queuePair.sent;
            int run = 0;
            for (int i = 0; i < sent.size(); i++) {
                Frame frame = sent.get(i);
                boolean due = ++run == 16 || endsPost(sent, i) || frame.header().isAckOnly();
                check(frame.signalled() == due, due ? "a signal is missing" : "a needless signal");
                run = due ? 0 : run;
            }
        }
    }

    @Property(seed = SEED)
    void onlyTheEndOfAMessageOrAStallWakesTheReceiver(
            @ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps) throws IOException {
        ModelPair pair = play(shape, steps);
        pair.runUntilQuiet();

        for (ModelEnd end : pair.ends()) {
            List<Frame> sent = end.queuePair.sent;
            int bytesLeft = 0;
            for (int i = 0; i < sent.size(); i++) {
                Frame frame = sent.get(i);
                Header header = frame.header();
                boolean isData = header.sequence() != 0;
                if (isData) {
                    bytesLeft = header.hasMark(Header.FIRST_FRAGMENT) ? header.length() : bytesLeft;
                    bytesLeft -= frame.bytes().capacity() - Header.BYTES;
                }
                boolean due = !isData || bytesLeft == 0 || endsPost(sent, i);
                check(frame.solicited() == due, due ? "a wake-up is missing" : "a needless wake-up");
            }
        }
    }

    @Property(seed = SEED)
    void theCountersAgreeWithTheWire(@ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps)
            throws IOException {
        ModelPair pair = play(shape, steps);
        pair.runUntilQuiet();

        for (ModelEnd end : pair.ends()) {
            ModelEnd peer = pair.peerOf(end);
            List<Frame> sent = end.queuePair.sent;
            long signalled = sent.stream().filter(Frame::signalled).count();
            long granted = sent.stream().mapToLong(f -> f.header().credit()).sum();
            long ackOnly = countHeaders(sent, Header::isAckOnly);
            long chains = countHeaders(sent, h -> h.hasMark(Header.FIRST_FRAGMENT) && h.length() > shape.frameBytes());

            assertThat(end.count(Counter.FRAMES_SENT)).isEqualTo(sent.size());
            assertThat(peer.count(Counter.FRAMES_RECEIVED)).isEqualTo(sent.size());
            assertThat(peer.count(Counter.RECEIVE_REFILLS)).isEqualTo(sent.size() / 16);
            assertThat(peer.queuePair.refills).isEqualTo(sent.size() / 16);
            assertThat(end.count(Counter.SEND_POSTS)).isEqualTo(end.queuePair.posts);
            assertThat(end.count(Counter.FRAGMENT_CHAINS)).isEqualTo(chains);
            assertThat(end.count(Counter.SEND_COMPLETIONS)).isEqualTo(signalled);
            assertThat(end.count(Counter.UNSIGNALLED_REQUESTS)).isEqualTo(sent.size() - signalled);
            assertThat(end.count(Counter.CREDITS_GRANTED)).isEqualTo(granted);
            assertThat(peer.count(Counter.CREDITS_RECEIVED)).isEqualTo(granted);
            assertThat(end.count(Counter.ACK_ONLY_FRAMES_SENT)).isEqualTo(ackOnly);
            assertThat(peer.count(Counter.ACK_ONLY_FRAMES_RECEIVED)).isEqualTo(ackOnly);
        }
    }

    /** Empty messages use up credits first, so that the stall falls on each fragment in turn. */
    @Property(seed = SEED, tries = 30)
    void aMessageSurvivesAStallAtAnyFragment(
            @ForAll @IntRange(min = 32, max = 64) int depth, @ForAll @IntRange(min = 9, max = 248) int bytes)
            throws IOException {
        for (int fragmentsOut = 0; fragmentsOut * 8 < bytes; fragmentsOut++) {
            ModelPair pair = new ModelPair(depth, 8, 0);
            pair.left.queuePair.immediate = true;
            for (int i = 0; i < depth - 1 - fragmentsOut; i++) {
                pair.left.send(0);
            }
            pair.left.send(bytes);
            pair.left.transmit();
            assertThat(pair.left.queuePair.sent).hasSize(depth - 1);
            assertThat(pair.left.count(Counter.CREDIT_STALLS)).isEqualTo(1);

            assertEverythingArrives(pair);
        }
    }

    @Property(seed = SEED)
    void positionsWrapAround(@ForAll("shapes") Shape shape) throws IOException {
        ModelPair pair = shape.connect();
        pair.ends().forEach(end -> end.send(200 * shape.frameBytes()));

        assertEverythingArrives(pair);

        List<Frame> sent = pair.left.queuePair.sent.stream()
                .filter(frame -> frame.request() != null)
                .toList();
        assertThat(sent).hasSizeGreaterThanOrEqualTo(200);
        for (int i = 0; i < sent.size(); i++) {
            check(sent.get(i).id() == shape.startPosition() + i, "a position was skipped");
        }
    }

    @Property(seed = SEED)
    void aFailedPostIsRolledBack(@ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps)
            throws IOException {
        ModelPair pair = play(shape, steps);
        pair.runUntilStill();
        ModelEnd end = pair.left;
        pair.right.send(16 * shape.frameBytes());
        pair.right.transmit();
        pair.right.queuePair.carry(ModelPair.ALL);
        end.link.poll();
        int sendCredits = end.link.credits().sendCredits();
        int postedCredits = end.link.credits().postedCredits();
        end.send(3 * shape.frameBytes());
        end.queuePair.failPosts = true;

        assertThatIOException().isThrownBy(end::transmit).withMessage("the post failed");

        assertThat(end.link.credits().sendCredits()).isEqualTo(sendCredits);
        assertThat(end.link.credits().postedCredits()).isEqualTo(postedCredits).isPositive();
        assertThat(end.count(Counter.FRAMES_SENT)).isEqualTo(end.queuePair.sent.size());
        end.forgetBacklog();
        assertThat(end.heldBytes()).as("held for the fabric").isPositive();
        end.link.close();
        assertThat(end.heldBytes()).isZero();
    }

    @Property(seed = SEED)
    void closingAtAnyMomentReleasesEverything(@ForAll("shapes") Shape shape, @ForAll("schedules") List<Step> steps)
            throws IOException {
        ModelPair pair = play(shape, steps);

        for (ModelEnd end : pair.ends()) {
            end.forgetBacklog();
            end.link.close();
            assertThat(end.queuePair.closed).isTrue();
            assertThat(end.heldBytes()).isZero();
        }
        assertThat(pair.timers.nextDeadlineNanos()).isEqualTo(Timers.NEVER);
    }

    private static ModelPair play(Shape shape, List<Step> steps) throws IOException {
        ModelPair pair = shape.connect();
        for (Step step : steps) {
            ModelEnd end = step.onLeft() ? pair.left : pair.right;
            int amount = step.amount();
            switch (step.action()) {
                case SEND -> end.send(amount, amount % 5 == 0 ? Header.ACK_REQUIRED : 0);
                case SEND_BURST -> {
                    for (int i = 0; i < amount % 300; i++) {
                        end.send(i % (shape.frameBytes() + 2));
                    }
                }
                case SEND_CONTROL -> end.sendControl(amount % (shape.frameBytes() + 1));
                case TURN -> end.turn();
                case CARRY -> end.queuePair.carry(amount);
                case COMPLETE -> end.queuePair.complete(amount);
                case FLOOD -> flood(end, pair.peerOf(end));
                case PASS_TIME -> pair.pass(amount * 1000L);
            }
            pair.checkAccounts();
        }
        return pair;
    }

    /** The receiver reads all that the sender can send, and stays silent: that is how grants pile up past 255. */
    private static void flood(ModelEnd sender, ModelEnd receiver) throws IOException {
        do {
            sender.transmit();
            sender.queuePair.carry(ModelPair.ALL);
        } while (sender.queuePair.complete(ModelPair.ALL));
        while (receiver.link.poll()) {
            receiver.requestTransmit();
        }
    }

    private static void assertEverythingArrives(ModelPair pair) throws IOException {
        pair.runUntilStill();
        for (ModelEnd end : pair.ends()) {
            ModelEnd peer = pair.peerOf(end);
            assertThat(peer.messagesDelivered + peer.controlsDelivered)
                    .as("delivered when nothing can move, with %s and %s", end.link.usage(), peer.link.usage())
                    .isEqualTo(end.messagesQueued + end.controlsQueued);
        }
    }

    /** Fails the property if the generated schedules have stopped reaching a hard case. */
    private static void requireSometimes(String hardCase, boolean reached) {
        Statistics.label(hardCase).collect(reached).coverage(c -> c.check(true).count(runs -> runs >= 10));
    }

    private static boolean endsPost(List<Frame> sent, int index) {
        return index == sent.size() - 1
                || sent.get(index + 1).post() != sent.get(index).post();
    }

    private static long countHeaders(List<Frame> sent, Predicate<Header> wanted) {
        return sent.stream().map(Frame::header).filter(wanted).count();
    }

    private static int framesSent(ModelPair pair) {
        return pair.left.queuePair.sent.size() + pair.right.queuePair.sent.size();
    }
}
