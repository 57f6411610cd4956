package io.rds4j.jgroups;

import io.rds4j.PeerEvent;
import io.rds4j.RdsSocket;
import io.rds4j.Watch;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jgroups.Address;
import org.jgroups.PhysicalAddress;
import org.jgroups.protocols.TP;
import org.jspecify.annotations.Nullable;

/**
 * Watches the socket of each other member of the view. A member that went down is suspected until it answers {@code
 * VERIFY_SUSPECT2} or leaves the view. That its address is up again proves nothing: a successor may have bound it.
 */
final class MemberWatches {
    /** GMS forgets suspicions at each view, and a member's address may be learnt only after the view. */
    private static final long REVIEW_PERIOD_MILLIS = 1_000;

    private final TP transport;
    private final RdsSocket socket;
    private final Consumer<List<Address>> onSuspects;
    private final Future<?> reviews;

    /** Guarded by this, as are the members' fields. */
    private final Map<Address, Member> members = new HashMap<>();

    private static final class Member {
        @Nullable
        Watch watch;

        boolean down;
        boolean suspected;
    }

    MemberWatches(TP transport, RdsSocket socket, Consumer<List<Address>> onSuspects) {
        this.transport = transport;
        this.socket = socket;
        this.onSuspects = onSuspects;
        reviews = transport
                .getTimer()
                .scheduleWithFixedDelay(
                        this::review, REVIEW_PERIOD_MILLIS, REVIEW_PERIOD_MILLIS, TimeUnit.MILLISECONDS);
    }

    synchronized void setMembers(Collection<Address> view) {
        for (Address address : List.copyOf(members.keySet())) {
            Member left = view.contains(address) ? null : members.remove(address);
            if (left != null && left.watch != null) {
                left.watch.close();
            }
        }
        if (!reviews.isCancelled()) {
            view.forEach(address -> members.putIfAbsent(address, new Member()));
            members.remove(transport.getAddress());
            members.forEach(this::watchIfKnown);
        }
    }

    synchronized void onAnswer(Address address) {
        Member member = members.get(address);
        if (member != null) {
            member.suspected = member.down;
        }
    }

    void close() {
        reviews.cancel(false);
        setMembers(List.of());
    }

    private void watchIfKnown(Address address, Member member) {
        PhysicalAddress at = transport.getPhysicalAddressFromCache(address);
        if (member.watch != null || at == null) {
            return;
        }
        try {
            member.watch = socket.watch(at.getSocketAddress(), event -> onEvent(address, member, event));
        } catch (UncheckedIOException | UnsupportedOperationException e) { // It must not stop the view's installation.
            member.watch = () -> {};
            transport.getLog().warn("%s: cannot watch %s, so FD_ALL3 must: %s", transport.getAddress(), address, e);
        }
    }

    private synchronized void onEvent(Address address, Member member, PeerEvent event) {
        member.down = !event.isUp();
        if (member.down) {
            transport.getLog().debug("%s: %s is down: %s", transport.getAddress(), address, event.detail());
            member.suspected = true;
            transport.getTimer().execute(this::review);
        }
    }

    private void review() {
        List<Address> suspects = new ArrayList<>();
        synchronized (this) {
            members.forEach((address, member) -> {
                watchIfKnown(address, member);
                if (member.suspected) {
                    suspects.add(address);
                }
            });
        }
        if (!suspects.isEmpty()) {
            onSuspects.accept(suspects);
        }
    }
}
