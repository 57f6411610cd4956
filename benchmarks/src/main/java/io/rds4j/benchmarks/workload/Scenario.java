package io.rds4j.benchmarks.workload;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.contender.Shape;
import java.nio.file.Path;
import java.util.Map;

/** One kind of measurement: what each JVM of a pair sets up, and then does in a round. */
public interface Scenario {
    Player open(Seat seat) throws Exception;

    /** Where a player sits: in which contender's JVM and on which side, with a directory of that pair's own. */
    record Seat(Contender contender, Shape shape, boolean sender, Path scratch) {}

    /** One JVM's part. It lives as long as its JVM and uses no CPU between rounds. */
    interface Player {
        /** What the other side needs in order to connect. */
        default String address() {
            return "";
        }

        /** Both sides call this at the same time. */
        default void connect(String peerAddress) throws Exception {}

        /** Figures that both sides report are added up. A server with threads of its own has nothing to do here. */
        default Map<Figure, Double> play(long roundNanos, boolean warmUp) throws Exception {
            return Map.of();
        }
    }
}
