package io.rds4j.transport.internal.remote;

import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.wire.Cookie;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The owner's record of the grants that have gone out as {@linkplain Cookie cookies}. A kernel asks for no lease and
 * hears no recall, so a window opens when its key is sent, outlasts links, and closes without a word.
 */
public final class Cookies {
    private final Memory memory;
    private final Host host;
    private final Map<Place, Loan> byPlace = new HashMap<>();
    private final Map<Name, Loan> byName = new HashMap<>();

    /** A local address stands for its adapter. */
    private record Place(InetAddress localIp, Grant grant) {}

    private record Name(InetAddress localIp, int remoteKey) {}

    private final class Loan implements Grant.Hold {
        final Place place;

        @Nullable
        Name name;

        final Adapter.Window window;

        Loan(Place place, Adapter.Window window) {
            this.place = place;
            this.window = window;
        }

        @Override
        public void recall() {
            place.grant().region.close(window);
            byPlace.remove(place);
            if (name != null) {
                byName.remove(name, this);
            }
            place.grant().remove(this);
        }
    }

    Cookies(Memory memory, Host host) {
        this.memory = memory;
        this.host = host;
    }

    /**
     * Begins to open the grant of the {@link Keys#BYTES} at {@code offset}, if they are a key of this node's. If that
     * takes a while, it returns the window, and has the connection transmit once that is no longer opening.
     */
    public Adapter.@Nullable Window prepare(DirectBuffer bytes, int offset, Adapter adapter, Connection connection) {
        Grant grant = isKey(bytes, offset) ? memory.find(Keys.secretAt(bytes, offset)) : null;
        if (grant == null || grant.length == 0) {
            return null;
        }
        Place place = new Place(connection.localIp(), grant);
        Loan loan = byPlace.get(place);
        try {
            loan = loan != null ? loan : open(place, adapter);
        } catch (IOException failure) {
            explain(failure.getMessage());
            return null;
        }
        if (!loan.window.isOpening()) {
            return null;
        }
        Signal opened = memory.engine().newSignal(connection::requestTransmit);
        loan.window.whenOpened(() -> {
            opened.raise();
            host.wake();
        });
        return loan.window;
    }

    /**
     * The cookie for bytes that have been {@linkplain #prepare prepared}, or null if they are not a key of this node's.
     * It is {@link Cookie#NONE} if the grant is over, or cannot be opened.
     */
    public @Nullable Cookie lend(DirectBuffer bytes, int offset, InetAddress localIp) {
        if (!isKey(bytes, offset)) {
            return null;
        }
        Grant grant = memory.find(Keys.secretAt(bytes, offset));
        Loan loan = grant == null ? null : byPlace.get(new Place(localIp, grant));
        if (loan == null) {
            return Cookie.NONE;
        } else if (loan.window.failure() != null) {
            explain(loan.window.failure());
            loan.recall();
            return Cookie.NONE;
        }
        loan.name = new Name(localIp, loan.window.key());
        byName.put(loan.name, loan);
        return new Cookie(loan.window.key(), (int) loan.window.address());
    }

    /** A peer says that it has used a key. That ends a grant for one use. */
    public void onUsed(InetAddress localIp, int remoteKey) {
        Loan loan = byName.get(new Name(localIp, remoteKey));
        if (loan != null && loan.place.grant().once) {
            loan.place.grant().revoke();
        }
    }

    /** Closes every window. */
    public void close() {
        List.copyOf(byPlace.values()).forEach(Loan::recall);
    }

    private Loan open(Place place, Adapter adapter) throws IOException {
        Grant grant = place.grant();
        Loan loan = new Loan(
                place,
                adapter.exposeAcrossLinks(
                        grant.region.bytes,
                        grant.offset,
                        grant.length,
                        grant.rights.contains(Right.READ),
                        grant.rights.contains(Right.WRITE)));
        byPlace.put(place, loan);
        grant.add(loan);
        return loan;
    }

    private boolean isKey(DirectBuffer bytes, int offset) {
        return memory.isMark(Keys.firstWordAt(bytes, offset));
    }

    private void explain(@Nullable String failure) {
        host.log(Level.WARNING, "Sent a key that opens nothing: " + failure);
    }
}
