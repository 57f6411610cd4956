package io.rds4j.transport.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SpinPolicyTest {
    private final SpinPolicy patience = new SpinPolicy();

    @Test
    void longWaitsSoonEndTheSpinningForGood() {
        assertThat(spinsIn(1_000, 10 * SpinPolicy.SPIN_NANOS)).isEqualTo(3);
    }

    @Test
    void waitsThatAreJustTooLongAreRarelySpunThrough() {
        assertThat(spinsIn(1_000, SpinPolicy.SPIN_NANOS + 1)).isBetween(10, 30);
    }

    @Test
    void shortWaitsBringTheSpinningBack() {
        spinsIn(1_000, SpinPolicy.SPIN_NANOS + 1);

        assertThat(spinsIn(1_000, SpinPolicy.SPIN_NANOS)).isGreaterThan(900);
    }

    private int spinsIn(int waits, long eachNanos) {
        int spins = 0;
        for (int i = 0; i < waits; i++) {
            boolean spun = patience.paysToSpin();
            boolean paid = spun && eachNanos <= SpinPolicy.SPIN_NANOS;
            if (spun) {
                spins++;
                patience.onSpinEnded(paid);
            }
            if (!paid) {
                patience.onSlept(eachNanos);
            }
        }
        return spins;
    }
}
