package io.rds4j.benchmarks.workload;

import io.rds4j.benchmarks.contender.Endpoint;
import io.rds4j.benchmarks.contender.Shape;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;

/**
 * One JVM's side of a measurement, kept from round to round so that a round allocates next to nothing. A round ends
 * when the receiver has answered the last datagram of every lane with one of its own.
 */
public final class Traffic implements Scenario.Player {
    private static final long LONGEST_DELAY_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final int REPEATS_IF_LOSSY = 4;
    private static final long REPEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    final Endpoint endpoint;
    final Shape shape;
    final Lane[] lanes;
    final SequenceCheck arrivals;
    final Histogram delayNanos;
    private final Workload workload;
    private final boolean sender;
    private final long baselineBytes;

    Traffic(Workload workload, Scenario.Seat seat) throws IOException, GeneralSecurityException {
        this.workload = workload;
        shape = seat.shape();
        sender = seat.sender();
        delayNanos = new Histogram(LONGEST_DELAY_NANOS, 3);
        baselineBytes = sender && workload.weighsSender() ? Meters.heldBytes() : 0;
        endpoint = seat.contender().open(shape, sender, seat.scratch());
        int forwardLanes = Math.max(shape.routes(), shape.threads());
        lanes = new Lane[sender ? forwardLanes : 1];
        arrivals = new SequenceCheck(sender ? 1 : forwardLanes, endpoint.mayLose());
    }

    @Override
    public String address() {
        return endpoint.address();
    }

    @Override
    public void connect(String peerAddress) throws IOException {
        endpoint.connect(peerAddress);
        Arrays.setAll(lanes, i -> new Lane(endpoint, i % shape.routes(), Payload.forLane(i, shape.bytes())));
    }

    @Override
    public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws IOException {
        Workload now = warmUp ? workload.warmUp() : workload;
        arrivals.startRound();
        delayNanos.reset();
        long ackOnlyFrames = endpoint.ackOnlyFramesSent();
        endpoint.setInRound(true);
        long allocatedBytes = Meters.allocatedBytes();
        Map<Figure, Double> own = sender ? now.send(this, roundNanos) : now.receive(this);
        allocatedBytes = Meters.allocatedBytes() - allocatedBytes;
        endpoint.setInRound(false);

        var figures = new EnumMap<Figure, Double>(Figure.class);
        figures.putAll(own);
        figures.put(Figure.ALLOCATED, (double) allocatedBytes);
        figures.put(Figure.ACK_ONLY, (double) (endpoint.ackOnlyFramesSent() - ackOnlyFrames));
        if (!sender) {
            figures.put(Figure.DATAGRAMS, (double) arrivals.received());
            figures.put(Figure.LOST, 100.0 * arrivals.lost() / (arrivals.lost() + arrivals.received()));
        }
        return figures;
    }

    /** Ends the round on every lane, and waits for the receiver's answer. */
    void finish(long stampNanos) throws IOException {
        for (Lane lane : lanes) {
            lane.sendLast(stampNanos);
        }
        endpoint.flush();
        for (int i = 0; endpoint.mayLose() && i < REPEATS_IF_LOSSY; i++) {
            sleepUntil(System.nanoTime() + REPEAT_NANOS);
            lanes[0].repeat();
            endpoint.flush();
        }
        while (!arrivals.roundEnded()) {
            endpoint.receive(0, arrivals);
        }
    }

    /** Reads the routes in turn until the sender has finished, and answers. The sink must feed {@link #arrivals}. */
    void receiveAll(Endpoint.Sink sink) throws IOException {
        int routes = shape.routes();
        for (int route = 0; !arrivals.roundEnded(); route = route + 1 == routes ? 0 : route + 1) {
            endpoint.receive(route, sink);
        }
        answerLast();
    }

    void answerLast() throws IOException {
        lanes[0].sendLast(Lane.UNTIMED);
        endpoint.flush();
    }

    /** Waits for the next datagram. */
    void receiveNext(int route) throws IOException {
        for (long before = arrivals.received(); arrivals.received() == before; ) {
            endpoint.receive(route, arrivals);
        }
    }

    /** Forces a collection, so it belongs outside of what is timed. */
    double heldMebibytes() {
        return (Meters.heldBytes() - baselineBytes) / (double) (1 << 20);
    }

    public static void sleepUntil(long deadlineNanos) {
        for (long leftNanos; (leftNanos = deadlineNanos - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(leftNanos);
        }
    }
}
