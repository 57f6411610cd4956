package io.rds4j.transport.internal.dialect;

import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.runtime.Workers;
import io.rds4j.transport.internal.security.AllowList;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Turns a dial to a host name into dials to its addresses, one after the other, which the dialect carries out. */
public class NameResolver {
    /** For each lane. Java has only a look-up that blocks, so it takes this many slow names to hold up another. */
    private static final int THREADS = 32;

    /** How long an address may stay silent at first, if there is another to try. It grows while all of them fail. */
    private static final long FIRST_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** A failed look-up is held back this long for each that is under way, so a thousand fail in a second at most. */
    private static final long FAILURE_SPACING_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Engine engine;
    private final AllowList allowList;
    private final Executor firstLookups;
    private final Executor repeatedLookups;
    private final Dialect dialect;
    private final Map<String, Lookup> lookups = new HashMap<>();

    public NameResolver(Engine engine, AllowList allowList, Workers workers, Dialect dialect) {
        this.engine = engine;
        this.allowList = allowList;
        this.dialect = dialect;
        // Apart, or names that keep failing would hold up new ones.
        firstLookups = workers.lane(THREADS);
        repeatedLookups = workers.lane(THREADS);
    }

    /** As {@link io.rds4j.transport.internal.core.Host#dial}, for an unresolved address. */
    public void dial(Dial dial) {
        String name = dial.address().getHostString();
        Lookup lookup = lookups.get(name);
        if (lookup == null) {
            lookup = new Lookup(name);
            (dial.isRedial() ? repeatedLookups : firstLookups).execute(lookup::askNameService);
            lookups.put(name, lookup);
        }
        Search search = new Search(dial, lookup);
        lookup.searches.add(search);
        search.timeout.armWithin(engine.limits().handshakeNanos());
    }

    /** Runs on a worker, and may block. Tests put another name service here. */
    InetAddress[] addressesOf(String name) throws UnknownHostException {
        return InetAddress.getAllByName(name);
    }

    /** One question to the name service, shared by all who dial that name meanwhile. */
    private final class Lookup {
        private final String name;
        private final Signal answered = engine.newSignal(this::onAnswered);
        final List<Search> searches = new ArrayList<>(1);
        private volatile InetAddress @Nullable [] addresses;
        volatile @Nullable Throwable failure;

        Lookup(String name) {
            this.name = name;
        }

        /** Runs on a worker. */
        void askNameService() {
            try {
                addresses = addressesOf(name);
            } catch (Throwable thrown) { // A resolver may be the application's own.
                failure = thrown;
            }
            answered.raise();
            engine.host().wake();
        }

        private void onAnswered() {
            if (addresses != null) {
                finish();
            } else {
                engine.timers().newTimer(this::finish).armWithin((lookups.size() - 1) * FAILURE_SPACING_NANOS);
            }
        }

        private void finish() {
            lookups.remove(name, this);
            InetAddress[] found = addresses;
            for (Search search : List.copyOf(searches)) {
                if (found != null) {
                    search.begin(found);
                } else {
                    search.endUnresolved();
                }
            }
        }
    }

    /** One dial on its way through the addresses of its name. */
    private final class Search {
        private final Dial dial;
        private final Lookup lookup;
        final Timers.Timer timeout = engine.timers().newTimer(this::endUnresolved);
        private final List<InetAddress> addresses = new ArrayList<>(1);

        Search(Dial dial, Lookup lookup) {
            this.dial = dial;
            this.lookup = lookup;
        }

        void begin(InetAddress[] found) {
            InetAddress boundIp = dial.boundIp();
            for (InetAddress ip : found) {
                if (boundIp == null || boundIp.getClass() == ip.getClass()) {
                    // A name may stand for several nodes, and only the last one can resume what is under way.
                    addresses.add(ip.equals(dial.lastAnsweringIp()) ? 0 : addresses.size(), ip);
                }
            }
            // If none is allowed, the dialect says so.
            if (addresses.stream().anyMatch(allowList::contains)) {
                addresses.removeIf(ip -> !allowList.contains(ip));
            }
            if (addresses.isEmpty()) {
                dial.end(Dial.Outcome.failed("the name has no address of the IP version that the socket is bound to"));
            } else {
                tryAddress(0, null);
            }
            stopWaiting();
        }

        void endUnresolved() {
            Throwable failure = lookup.failure;
            if (failure instanceof UnknownHostException) {
                // Final, as a refused connection is: a socket that closes need not wait for the name to appear.
                dial.end(new Dial.Outcome("the name does not resolve (" + failure.getMessage() + ")", true, false));
            } else {
                dial.end(Dial.Outcome.failed(
                        failure == null ? "the name service has not answered" : "the name service failed: " + failure));
            }
            stopWaiting();
        }

        private void stopWaiting() {
            timeout.cancel();
            lookup.searches.remove(this);
        }

        private void tryAddress(int index, Dial.@Nullable Outcome earlier) {
            long patienceNanos = index == addresses.size() - 1
                    ? Timers.NEVER
                    : Math.min(
                            engine.limits().handshakeNanos() / addresses.size(),
                            Math.max(
                                    FIRST_PATIENCE_NANOS,
                                    dial.failingNanos(engine.timers().nowNanos())));
            dialect.dial(dial.at(addresses.get(index), patienceNanos, outcome -> onTried(index, earlier, outcome)));
        }

        private void onTried(int index, Dial.@Nullable Outcome earlier, Dial.Outcome outcome) {
            if (outcome.isAnswer()) {
                dial.end(outcome);
                return;
            }
            String detail = "at " + addresses.get(index).getHostAddress() + ", " + outcome.detail();
            Dial.Outcome soFar = earlier == null
                    ? new Dial.Outcome(detail, outcome.isFinal(), outcome.rejected())
                    : new Dial.Outcome(
                            earlier.detail() + "; " + detail,
                            earlier.isFinal() && outcome.isFinal(),
                            earlier.rejected() || outcome.rejected());
            if (index + 1 < addresses.size()) {
                tryAddress(index + 1, soFar);
            } else {
                dial.end(soFar);
            }
        }
    }
}
