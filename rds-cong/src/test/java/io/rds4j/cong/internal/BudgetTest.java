package io.rds4j.cong.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BudgetTest {
    private static final int MIB = 1 << 20;

    private final Budget budget = new Budget(8 * MIB);
    private final Budget.Account account = budget.newAccount();

    @Test
    void aRefundUndoesACharge() {
        assertThat(account.tryCharge(1000)).isTrue();
        assertThat(budget.newAccount().tryCharge(50)).isTrue();
        account.refund(400);

        assertThat(account.heldBytes()).isEqualTo(600);
        assertThat(budget.usedBytes()).isEqualTo(650);
    }

    @Test
    void aLargeBacklogStopsAtThreeQuarters() {
        assertThat(account.tryCharge(5 * MIB)).isTrue();

        assertRoomIsExactly(account, MIB);
    }

    @Test
    void aLoneLargeDatagramMayTakeHalfOfTheReserve() {
        assertThat(account.tryCharge(6 * MIB)).isTrue();

        assertRoomIsExactly(budget.newAccount(), MIB);
    }

    @Test
    void smallBacklogsShareTheRestUpToTheLimit() {
        assertThat(account.tryCharge(7 * MIB)).isTrue();

        for (int i = 0; i < MIB / Budget.SMALL_BACKLOG_BYTES; i++) {
            assertRoomIsExactly(budget.newAccount(), Budget.SMALL_BACKLOG_BYTES);
        }
        assertRoomIsExactly(budget.newAccount(), 0);
    }

    private static void assertRoomIsExactly(Budget.Account account, int bytes) {
        assertThat(account.fits(bytes + 1)).isFalse();
        assertThat(account.tryCharge(bytes + 1)).isFalse();
        assertThat(account.fits(bytes)).isTrue();
        assertThat(account.tryCharge(bytes)).isTrue();
    }
}
