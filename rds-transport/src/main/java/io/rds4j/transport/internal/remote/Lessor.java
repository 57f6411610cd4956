package io.rds4j.transport.internal.remote;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.ring.Adapter;
import java.lang.System.Logger.Level;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The owner's record of the {@linkplain Lease leases} that it has given on one link. */
final class Lessor {
    private final Memory memory;
    private final Engine engine;
    private final @Nullable Adapter adapter;
    private final LongConsumer sendRecall;
    private final Runnable onOpened;
    private final Map<Long, Loan> loans = new LinkedHashMap<>();

    /** One lease's hold on its grant. */
    private final class Loan implements Grant.Hold {
        private final long number;
        private final Grant grant;
        private final Set<Right> rights;
        private final Adapter.Window window;
        private final Timers.Timer patience;

        private Loan(long number, Grant grant, Set<Right> rights, Adapter.Window window) {
            this.number = number;
            this.grant = grant;
            this.rights = rights;
            this.window = window;
            patience = engine.timers().newTimer(() -> end(number));
        }

        /** Asks first, since a request that found the window closed would end the link. A silent peer risks that. */
        @Override
        public void recall() {
            sendRecall.accept(number);
            patience.armWithin(engine.limits().silenceNanos());
        }
    }

    /** {@code onOpened} runs on any thread, when a window that was opening no longer is. */
    Lessor(Memory memory, @Nullable Adapter adapter, LongConsumer sendRecall, Runnable onOpened) {
        this.onOpened = onOpened;
        this.memory = memory;
        this.adapter = adapter;
        this.sendRecall = sendRecall;
        engine = memory.engine();
    }

    /** Begins to open the grant's range on the adapter, if that can be done. */
    void prepare(long number, Grant grant, Right wanted) {
        if (adapter == null || grant.length == 0) {
            return;
        }
        if (loans.size() == Lease.MAX_PER_LINK) {
            explain("one peer is using " + Lease.MAX_PER_LINK + " grants: revoke some");
            return;
        }
        Set<Right> rights = grant.once ? EnumSet.of(wanted) : EnumSet.copyOf(grant.rights);
        if (!memory.hasAtomicsOn(adapter)) {
            rights.remove(Right.ATOMIC);
        }
        Adapter.Window window = grant.once ? null : windowOf(grant);
        if (window == null) {
            Adapter.Access access = new Adapter.Access(
                    rights.contains(Right.READ),
                    rights.contains(Right.WRITE),
                    rights.contains(Right.ATOMIC),
                    grant.once);
            window = adapter.expose(grant.region.bytes, grant.offset, grant.length, access);
            window.whenOpened(onOpened);
        }
        Loan loan = new Loan(number, grant, rights, window);
        loans.put(number, loan);
        grant.add(loan);
    }

    boolean isOpening(long number) {
        Loan loan = loans.get(number);
        return loan != null && loan.window.isOpening();
    }

    /** The lease that was prepared, for the next frame to carry, or null if there can be none. */
    @Nullable
    Lease lend(long number) {
        Loan loan = loans.get(number);
        if (loan == null) {
            return null;
        }
        Adapter.Window window = loan.window;
        String failure = window.failure();
        if (failure != null) {
            explain(failure);
            end(number);
            return null;
        }
        engine.counters().increment(Counter.MEMORY_LEASES_GIVEN);
        return new Lease(
                window.address(), loan.grant.length, window.key(), loan.rights, loan.grant.once, window.bind());
    }

    /** Closes a lease's window, unless that has happened. */
    void end(long number) {
        Loan loan = loans.remove(number);
        if (loan != null) {
            loan.patience.cancel();
            if (loan.grant.once || windowOf(loan.grant) == null) {
                loan.grant.region.close(loan.window);
            }
            loan.grant.remove(loan);
        }
    }

    void close() {
        List.copyOf(loans.keySet()).forEach(this::end);
    }

    /** The loans of a grant for many uses share a window, since each registration pins the whole range. */
    private Adapter.@Nullable Window windowOf(Grant grant) {
        return loans.values().stream()
                .filter(loan -> loan.grant == grant)
                .map(loan -> loan.window)
                .findAny()
                .orElse(null);
    }

    private void explain(String obstacle) {
        engine.host().log(Level.WARNING, "Remote memory cannot use the adapter: " + obstacle);
    }
}
