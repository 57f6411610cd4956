package io.rds4j.transport.internal.remote;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.ring.Adapter;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.EnumSet;
import java.util.HashMap;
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
    private final Map<Long, Loan> loans = new LinkedHashMap<>();

    /** The loans of one grant share a window, since each registration pins the whole range. */
    private final Map<Grant, Adapter.Window> windows = new HashMap<>();

    /** One lease's hold on its grant. */
    private final class Loan implements Grant.Hold {
        private final long number;
        private final Grant grant;

        private final Timers.Timer patience;

        private Loan(long number, Grant grant) {
            this.number = number;
            this.grant = grant;

            patience = engine.timers().newTimer(() -> end(number));
        }

        /** Asks first, since a request that found the window closed would end the link. A silent peer risks that. */
        @Override
        public void recall() {
            sendRecall.accept(number);
            patience.armWithin(engine.limits().silenceNanos());
        }
    }

    Lessor(Memory memory, @Nullable Adapter adapter, LongConsumer sendRecall) {
        this.memory = memory;
        this.adapter = adapter;
        this.sendRecall = sendRecall;
        engine = memory.engine();
    }

    /** Opens the grant's range on the adapter, or returns null if that cannot be done. */
    @Nullable
    Lease lend(long number, Grant grant, Right wanted) {
        if (adapter == null || grant.length == 0) {
            return null;
        }
        Set<Right> rights = grant.once ? EnumSet.of(wanted) : EnumSet.copyOf(grant.rights);
        if (!memory.hasAtomicsOnAdapter()) {
            rights.remove(Right.ATOMIC);
        }
        try {
            if (loans.size() == Lease.MAX_PER_LINK) {
                throw new IOException("one peer is using " + Lease.MAX_PER_LINK + " grants: revoke some");
            }
            Adapter.Window window = windows.get(grant);
            if (window == null) {
                window = adapter.expose(
                        grant.region.bytes,
                        grant.offset,
                        grant.length,
                        rights.contains(Right.READ),
                        rights.contains(Right.WRITE),
                        rights.contains(Right.ATOMIC));
                windows.put(grant, window);
            }
            Loan loan = new Loan(number, grant);
            loans.put(number, loan);
            grant.add(loan);
            engine.counters().increment(Counter.MEMORY_LEASES_GIVEN);
            return new Lease(window.address(), grant.length, window.key(), rights, grant.once);
        } catch (IOException failure) {
            engine.host().log(Level.WARNING, "Remote memory cannot use the adapter: " + failure.getMessage());
            return null;
        }
    }

    /** Closes a lease's window, unless that has happened. */
    void end(long number) {
        Loan loan = loans.remove(number);
        if (loan != null) {
            loan.patience.cancel();
            if (loans.values().stream().noneMatch(other -> other.grant == loan.grant)) {
                requireNonNull(windows.remove(loan.grant)).close();
            }
            loan.grant.remove(loan);
        }
    }

    void close() {
        List.copyOf(loans.keySet()).forEach(this::end);
    }
}
