package io.rds4j.benchmarks.contender;

import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;

/** One end of a contender, used by one thread. It lives as long as its JVM and uses no CPU between rounds. */
public interface Endpoint {
    InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** What the other end needs in order to connect. */
    String address();

    /** Both ends call this at the same time. */
    void connect(String peerAddress) throws IOException;

    /** An outlet for the given array. With {@link Shape.Trait#FOUR_THREADS}, each is used by another thread. */
    Outlet outlet(int route, byte[] payload);

    /** Hands over what has arrived, if anything, after waiting in this contender's way. It may serve other routes. */
    void receive(int route, Sink sink) throws IOException;

    /** Says that nothing more is to be sent for now. */
    default void flush() throws IOException {}

    /** Waits for other threads that are sending. */
    default void serveUntil(CompletableFuture<?> done) {
        done.join();
    }

    /** Called around each round, for contenders whose threads would otherwise disturb the next one. */
    default void setInRound(boolean inRound) {}

    default boolean mayLose() {
        return false;
    }

    default long ackOnlyFramesSent() {
        return 0;
    }

    /** Sends what its array holds now, waiting for room. The array may be changed afterwards. */
    interface Outlet {
        void send() throws IOException;
    }

    /** Takes each payload, copied out into an array that is lent for the call. */
    interface Sink {
        void accept(byte[] payload, int length);
    }
}
