package io.rds4j.transport.internal.dialect.linux;

import static io.rds4j.transport.internal.ring.ScriptedAdapter.FIRST_KEY;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.remote.Keys;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.remote.Operation;
import io.rds4j.transport.internal.remote.Region;
import io.rds4j.transport.internal.remote.Right;
import io.rds4j.transport.internal.wire.Cookie;
import io.rds4j.transport.internal.wire.Header;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Remote memory at the moments that a real kernel cannot be made to hit. */
class MemoryExtensionsTest extends ScriptedRdma implements Operation.Listener {
    private static final Cookie THEIRS = new Cookie(7, 100);

    private final Memory memory = dialect.memory();
    private final Region region = memory.newRegion(ByteBuffer.allocateDirect(64));
    private final List<String> outcomes = new ArrayList<>();

    @Test
    void aKeyAtTheEndLeavesAsTheSameCookieOnEveryLinkUntilItIsRevoked() {
        UUID secret = grant(false);
        send(ByteBuffer.allocate(3 + Keys.BYTES).put(3, Keys.encode(secret, 8)).array());
        Header first = peer.last();
        connect();
        Header resent = peer.last();
        region.revoke(secret);
        connect();

        assertThat(List.of(first, resent, peer.last()))
                .extracting(Header::length)
                .containsOnly(3);
        assertThat(first.extensions().cookie()).isEqualTo(new Cookie(FIRST_KEY, 16));
        assertThat(resent.extensions().cookie()).isEqualTo(new Cookie(FIRST_KEY, 16));
        assertThat(peer.last().extensions().cookie()).isEqualTo(Cookie.NONE);
        assertThat(adapter.openKeys).isEmpty();
        assertThat(region.isReachable()).isFalse();
    }

    @Test
    void aKeyElsewhereIsJustBytes() {
        send(ByteBuffer.allocate(Keys.BYTES + 1)
                .put(Keys.encode(grant(false), 8))
                .array());

        assertThat(peer.last().length()).isEqualTo(Keys.BYTES + 1);
        assertThat(peer.last().extensions().cookie()).isNull();
        assertThat(adapter.openKeys).isEmpty();
    }

    @Test
    void aRangeThatCannotBePinnedCostsNeitherTheDatagramNorTheLink() {
        adapter.canPin = false;

        send(Keys.encode(grant(false), 8));

        assertThat(peer.last().extensions().cookie()).isEqualTo(Cookie.NONE);
        assertThat(peer.closed).isFalse();
    }

    @Test
    void aUseEndsOnlyAGrantForOneUseAndTheCloseEndsTheRest() {
        send(Keys.encode(grant(true), 8));
        send(Keys.encode(grant(false), 8));

        peer.send(used(5, FIRST_KEY + 1), 0);
        peer.send(used(5, FIRST_KEY).flags(Header.RETRANSMITTED), 0);
        assertThat(adapter.openKeys).as("after a duplicate").containsExactly(FIRST_KEY, FIRST_KEY + 1);
        peer.send(used(6, FIRST_KEY), 0);
        assertThat(adapter.openKeys).containsExactly(FIRST_KEY + 1);
        dialect.close();
        assertThat(adapter.openKeys).isEmpty();
    }

    @Test
    void aUseCountsOnlyOnceItsMessageIsWhole() {
        send(Keys.encode(grant(true), 8));

        peer.send(used(5, FIRST_KEY).length(FRAME_BYTES + 1), FRAME_BYTES);
        assertThat(adapter.openKeys).containsExactly(FIRST_KEY);

        peer.send(data(5, FRAME_BYTES + 1), 1);
        assertThat(adapter.openKeys).isEmpty();
    }

    @Test
    void aCookieBecomesAKeyBehindTheLastFragment() {
        Header header = data(1, FRAME_BYTES + 1);
        header.extensions().addCookie(THEIRS);

        peer.send(header, FRAME_BYTES);
        peer.send(data(1, FRAME_BYTES + 1), 1);

        Message message = endpoint.inbox().lockNext();
        assertThat(message.copyDatagrams().get(0))
                .hasSize(FRAME_BYTES + 1 + Keys.BYTES)
                .endsWith(Keys.encode(THEIRS, PEER.getAddress()));
    }

    @Test
    void aMessageWithNoRoomForItsKeyIsDiscardedAndCounted() {
        Header header = data(1, LinuxDialect.MAX_DATAGRAM_BYTES);
        header.extensions().addCookie(THEIRS);

        for (int left = header.length(); left > 0; left -= FRAME_BYTES) {
            peer.send(header, FRAME_BYTES);
        }

        assertThat(engine.counters().get(Counter.DATAGRAMS_DISCARDED)).isOne();
        assertThat(peer.closed).isFalse();
    }

    @Test
    void aUsedKeyIsToldOnceAndAgainInAResend() {
        memory.usedKeys().add(endpoint, PEER, theirSecret());
        send(1);
        assertThat(memory.usedKeys().withdraw(endpoint, PEER, theirSecret())).isFalse();
        send(2);
        List<Header> first = List.copyOf(peer.received.subList(2, 4));
        connect();

        for (List<Header> link : List.of(first, peer.received.subList(2, 4))) {
            assertThat(link.get(0).extensions().usedKey()).hasValue(THEIRS.remoteKey());
            assertThat(link.get(1).extensions().usedKey()).isEmpty();
        }
    }

    @Test
    void aUsedKeyIsForgottenWithItsDatagram() {
        memory.usedKeys().add(endpoint, PEER, theirSecret());
        assertThat(memory.usedKeys().withdraw(endpoint, PEER, theirSecret())).isTrue();
        memory.usedKeys().add(endpoint, PEER, theirSecret());
        endpoint.flowTo(PEER).giveUp(Failure.Cause.CANCELLED, "the test did");

        send(1);

        assertThat(peer.last().length()).isOne();
        assertThat(peer.last().extensions().usedKey()).isEmpty();
    }

    @Test
    void aDenialDropsWhatWasPostedBehindItAndWhatHadNotBegunWaitsForTheNextLink() {
        for (int offset = 1; offset <= 3; offset++) {
            memory.start(endpoint, PEER, Operation.write(theirSecret(), offset, List.of(ByteBuffer.allocate(8)), this));
        }
        memory.start(endpoint, PEER, Operation.read(theirSecret(), 4, List.of(ByteBuffer.allocate(8)), this));
        settle();

        adapter.chains.get(0).onSuccess().run();
        adapter.chains.get(1).onDenied().run();
        connect();
        adapter.chains.get(3).onSuccess().run();
        settle();

        assertThat(outcomes).containsExactly("success", "ACCESS_DENIED", "DROPPED", "success");
        assertThat(adapter.requests)
                .containsExactly(
                        "write 8 at 101 with 7",
                        "write 8 at 102 with 7",
                        "write 8 at 103 with 7",
                        "read 8 at 104 with 7");
        assertThat(engine.sendBudget().usedBytes()).isZero();
    }

    @Test
    void operationsWaitOnANewLinkUntilTheResendsHaveGotThrough() {
        send(1);
        connect();
        memory.start(endpoint, PEER, Operation.read(theirSecret(), 0, List.of(ByteBuffer.allocate(8)), this));
        settle();
        assertThat(adapter.requests).isEmpty();

        peer.send(new Header().ack(peer.last().sequence()), 0);

        assertThat(adapter.requests).containsExactly("read 8 at 100 with 7");
    }

    @Test
    void closingTheSocketDropsWhatWasPostedAndCancelsTheRest() {
        memory.start(endpoint, PEER, Operation.write(theirSecret(), 0, List.of(ByteBuffer.allocate(8)), this));
        memory.start(endpoint, PEER, Operation.read(theirSecret(), 0, List.of(ByteBuffer.allocate(8)), this));
        settle();

        endpoint.close(0, () -> {});

        assertThat(outcomes).containsExactly("DROPPED", "CANCELLED");
    }

    @Test
    void anotherHostsCookieAndAnEmptyOneAreDeniedUnposted() {
        for (byte[] key : List.of(Keys.encode(THEIRS, OWN.getAddress()), Keys.encode(Cookie.NONE, PEER.getAddress()))) {
            UUID secret = Keys.secretAt(new SafeBuffer(key), 0);
            memory.start(endpoint, PEER, Operation.read(secret, 0, List.of(ByteBuffer.allocate(8)), this));
        }
        settle();

        assertThat(outcomes).containsExactly("ACCESS_DENIED", "ACCESS_DENIED");
        assertThat(adapter.requests).isEmpty();
    }

    @Override
    public void onSuccess(long old) {
        outcomes.add("success");
    }

    @Override
    public void onFailure(Operation.Failure failure, String detail) {
        outcomes.add(failure.name());
    }

    private UUID grant(boolean once) {
        return region.grant(16, 8, Set.of(Right.READ), once);
    }

    private static UUID theirSecret() {
        return Keys.secretAt(new SafeBuffer(Keys.encode(THEIRS, PEER.getAddress())), 0);
    }

    private static Header used(long sequence, int remoteKey) {
        Header header = data(sequence, 0);
        header.extensions().addUsedKey(remoteKey);
        return header;
    }
}
