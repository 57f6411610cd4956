package io.rds4j.transport.internal.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The simulation with allocations that fail. It takes {@code -Dsim.seeds} as {@link SimulationTest} does. */
class ShortageSimulationTest {
    private static final String FIXED_SEEDS = "0-299";

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    @SuppressWarnings("unchecked")
    void aFullHeapLosesAndRepeatsNothing() throws ReflectiveOperationException {
        String range = System.getProperty("sim.seeds", FIXED_SEEDS);
        Function<String, Map<String, Long>> seeds = (Function<String, Map<String, Long>>) new AllocationHooks()
                .loadClass(Seeds.class.getName())
                .getConstructor(boolean.class)
                .newInstance(true);

        Map<String, Long> totals = seeds.apply(range);

        if (range.equals(FIXED_SEEDS)) {
            assertThat(totals.get(Seeds.PLACES)).isGreaterThan(100);
        }
    }
}
