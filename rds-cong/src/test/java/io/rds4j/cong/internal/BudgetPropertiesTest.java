package io.rds4j.cong.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class BudgetPropertiesTest {
    private static final String SEED = "16385";
    private static final int MIB = 1 << 20;
    private static final int LIMIT_BYTES = 8 * MIB;
    private static final int ACCOUNTS = 12;

    enum Action {
        CHARGE,
        FILL,
        REFUND,
        ASSURE
    }

    record Step(Action action, int account, int bytes) {}

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Integer> sizes = Arbitraries.integers().between(8, 23).map(bits -> 1 << bits);
        return Combinators.combine(
                        Arbitraries.of(Action.class), Arbitraries.integers().between(0, ACCOUNTS - 1), sizes)
                .as(Step::new)
                .list()
                .ofMaxSize(100);
    }

    @Property(seed = SEED, tries = 300)
    void theAccountsAddUpToNoMoreThanTheLimit(@ForAll("steps") List<Step> steps) {
        Budget budget = new Budget(LIMIT_BYTES);
        List<Budget.Account> accounts =
                IntStream.range(0, ACCOUNTS).mapToObj(i -> budget.newAccount()).toList();
        long[] held = new long[ACCOUNTS];
        for (Step step : steps) {
            Budget.Account account = accounts.get(step.account());
            int headroom = (int) account.headroomBytes();
            switch (step.action()) {
                case CHARGE, FILL -> {
                    int bytes = step.action() == Action.FILL ? headroom : step.bytes();
                    assertThat(account.tryCharge(bytes)).isEqualTo(bytes <= headroom);
                    held[step.account()] += bytes <= headroom ? bytes : 0;
                }
                case REFUND -> {
                    int bytes = (int) Math.min(step.bytes(), held[step.account()]);
                    account.refund(bytes);
                    held[step.account()] -= bytes;
                    assertThat(account.headroomBytes()).isGreaterThanOrEqualTo(headroom);
                }
                case ASSURE -> account.assure(step.bytes());
            }
            assertThat(account.heldBytes()).isEqualTo(held[step.account()]);
            assertThat(budget.usedBytes()).isEqualTo(Arrays.stream(held).sum()).isLessThanOrEqualTo(LIMIT_BYTES);
        }
    }

    @Property(seed = SEED, tries = 100)
    void noCrowdTakesThePartThatIsKeptForBacklogsThatDrain(
            @ForAll @IntRange(max = 10_000) int crowd, @ForAll @IntRange(min = 8, max = 22) int bits) {
        Budget budget = new Budget(LIMIT_BYTES);
        IntStream.range(0, crowd).forEach(i -> fill(budget.newAccount(), 1 << bits));
        Budget.Account healthy = budget.newAccount();

        healthy.assure(LIMIT_BYTES / 16);

        assertThat(healthy.fits(LIMIT_BYTES / 64 * 3)).isTrue();
    }

    @Property(seed = SEED, tries = 100)
    void whatIsSetAsideIsStillThereAfterAnyCrowd(
            @ForAll @IntRange(max = 10_000) int crowd, @ForAll @IntRange(min = 8, max = 21) int bits) {
        Budget budget = new Budget(LIMIT_BYTES);
        Budget.Account firm = budget.newAccount();
        firm.setAside(MIB);
        for (int i = 0; i < crowd; i++) {
            Budget.Account other = budget.newAccount();
            other.assure(LIMIT_BYTES);
            fill(other, 1 << bits);
        }

        firm.setAside(0);
        firm.owe(MIB);

        assertThat(firm.tryCharge(MIB)).isTrue();
        assertThat(budget.usedBytes()).isLessThanOrEqualTo(LIMIT_BYTES);
    }

    /** A destination may stop just after it has answered. */
    @Property(seed = SEED, tries = 100)
    void noCrowdOfLargeAssuredBacklogsStopsASmallDatagram(
            @ForAll @IntRange(max = 10_000) int crowd, @ForAll @IntRange(min = 12, max = 22) int bits) {
        Budget budget = new Budget(LIMIT_BYTES);
        for (int i = 0; i < crowd; i++) {
            Budget.Account stopped = budget.newAccount();
            stopped.assure(LIMIT_BYTES);
            fill(stopped, 1 << bits);
        }
        Budget.Account healthy = budget.newAccount();

        healthy.assure(Budget.SMALL_FIRST_BYTES);

        assertThat(healthy.fits(Budget.SMALL_FIRST_BYTES)).isTrue();
    }

    @Property(seed = SEED, tries = 100)
    void backlogsThatGrowTogetherGetEqualShares(
            @ForAll @IntRange(min = 1, max = 100) int count, @ForAll @IntRange(min = 8, max = 16) int bits) {
        Budget budget = new Budget(LIMIT_BYTES);
        List<Budget.Account> accounts =
                IntStream.range(0, count).mapToObj(i -> budget.newAccount()).toList();

        for (long before = -1; budget.usedBytes() > before; ) {
            before = budget.usedBytes();
            accounts.forEach(account -> account.tryCharge(1 << bits));
        }

        long most = accounts.get(0).heldBytes();
        assertThat(accounts)
                .allSatisfy(account -> assertThat(account.heldBytes()).isBetween(most - (1 << bits), most));
        assertThat(budget.usedBytes()).isBetween(LIMIT_BYTES / 2L - (1 << bits), LIMIT_BYTES * 3L / 4);
    }

    @Example
    void eachKindOfBacklogStopsWhereTheTableSays() {
        Budget budget = new Budget(LIMIT_BYTES);
        assertThat(budget.newAccount().headroomBytes()).isEqualTo(6 * MIB);
        assertThat(fill(budget.newAccount(), 1024))
                .as("four fifths of five eighths")
                .isEqualTo(4 * MIB);
        assertThat(budget.isTight()).isFalse();

        assertThat(budget.newAccount().tryCharge(MIB)).isTrue();
        assertThat(budget.isTight()).isTrue();
        for (int i = 0; i < MIB / Budget.SMALL_BACKLOG_BYTES; i++) {
            assertThat(fill(budget.newAccount(), 1024)).isEqualTo(Budget.SMALL_BACKLOG_BYTES);
        }
        while (budget.usedBytes() < LIMIT_BYTES / 16 * 15) {
            assertThat(fill(budget.newAccount(), Budget.SMALL_FIRST_BYTES)).isEqualTo(Budget.SMALL_FIRST_BYTES);
        }
        Budget.Account last = budget.newAccount();
        assertThat(last.headroomBytes()).isZero();
        last.assure(LIMIT_BYTES);
        assertThat(fill(last, 1024)).as("four fifths of three sixty-fourths").isBetween(306L * 1024, 308L * 1024);
    }

    private static long fill(Budget.Account account, int chunkBytes) {
        long bytes = 0;
        while (account.tryCharge(chunkBytes)) {
            bytes += chunkBytes;
        }
        return bytes;
    }
}
