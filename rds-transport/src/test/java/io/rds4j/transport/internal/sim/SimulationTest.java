package io.rds4j.transport.internal.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs a fixed set of seeds, or with {@code -Dsim.seeds=FIRST-LAST} or {@code -Dsim.seeds=ONE} any other. */
class SimulationTest {
    private static final String FIXED_SEEDS = "0-599";

    /** What the fixed seeds bring about: events of the simulation, and counters of the engines. */
    private static final List<String> HARD_CASES = List.of(
            "close",
            "rebind",
            "rebind by another node",
            "shutdown",
            "crash",
            "pause",
            "partition",
            "cut",
            "cut at a chosen byte",
            "half-open link",
            "lull",
            "stall past the delivery timeout",
            "send blocked",
            "no send memory",
            "empty datagram read",
            "gap seen",
            "reply through NAT",
            "sender shown under an alias",
            "handshakes_abandoned",
            "no heap in a set-up",
            "fabric failed to offer",
            "fabric failed to answer",
            "fabric failed at the answer",
            "fabric failed to connect",
            "link on a better fabric",
            "transport_fallbacks",
            "Superseded",
            "Forgotten",
            "Rejected",
            "report TOO_LARGE",
            "report REJECTED",
            "report CLOSED",
            "report TIMED_OUT",
            "report CANCELLED, may have arrived",
            "report PEER_LOST, may have arrived",
            "report TIMED_OUT, may have arrived",
            "memory operation done",
            "memory operation ACCESS_DENIED",
            "memory operation CANCELLED",
            "memory operation DROPPED",
            "write revoked midway",
            "fragment_chains",
            "credit_stalls",
            "last_credit_held",
            "send_ring_stalls",
            "ports_paused",
            "messages_refused",
            "messages_taken_back",
            "links_silent",
            "peer_restarts",
            "node of version 1",
            "node of version 2",
            "room_requests_sent",
            "firm grant",
            "later piece",
            "datagram resumed on a new link",
            "refused by a successor",
            "thread admitted from the line",
            "thread left the line",
            "thread turned away",
            "future waits for room",
            "future done",
            "future expired",
            "future expired, may have arrived",
            "future failed",
            "future withdrawn",
            "future too late to withdraw",
            "shared send",
            "shared send without room",
            "shutdownInput",
            "sent to a sender that has left",
            "watch goes up",
            "watch goes down",
            "crowd",
            "slow link",
            "bug thrown");

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // The range may be long, and a run that never ends fails by itself.
    void everyDatagramMeetsOneTrueFate() {
        String range = System.getProperty("sim.seeds", FIXED_SEEDS);

        Map<String, Long> totals = new Seeds(false).apply(range);

        if (range.equals(FIXED_SEEDS)) {
            assertThat(HARD_CASES)
                    .allSatisfy(event -> assertThat(totals.get(event)).as(event).isPositive());
        }
    }

    @Test
    void aSeedReplaysExactly() {
        Coverage coverage = new Coverage();
        Supplier<List<Long>> fingerprints = () -> LongStream.range(0, 15)
                .mapToObj(seed -> Simulation.run(seed, coverage, false))
                .toList();

        assertThat(fingerprints.get()).doesNotHaveDuplicates().isEqualTo(fingerprints.get());
    }
}
