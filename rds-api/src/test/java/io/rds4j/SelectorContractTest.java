package io.rds4j;

import static io.rds4j.Channels.PATIENCE_MILLIS;
import static io.rds4j.Channels.awaitDelivered;
import static io.rds4j.Channels.blockedIn;
import static io.rds4j.Channels.bytes;
import static io.rds4j.Channels.receive;
import static io.rds4j.Channels.send;
import static io.rds4j.Nodes.ANY_LOOPBACK_PORT;
import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The same calls give the same results on the JDK's {@link Selector} and on ours. */
@ParameterizedClass
@MethodSource(Channels.BOTH_PROVIDERS)
class SelectorContractTest {
    @RegisterExtension
    static final Channels CHANNELS = new Channels();

    @Parameter
    SelectorProvider provider;

    private Selector selector;
    private DatagramChannel channel;
    private DatagramChannel peer;
    private SelectionKey key;

    @BeforeEach
    void register() throws IOException {
        selector = CHANNELS.selector(provider);
        channel = CHANNELS.nonBlocking(provider);
        peer = CHANNELS.bound(provider);
        key = channel.register(selector, OP_READ, "attached");
    }

    @Test
    void aKeyKnowsItsRegistration() throws IOException {
        assertThat(key.selector()).isSameAs(selector);
        assertThat(key.channel()).isSameAs(channel);
        assertThat(key.attachment()).isEqualTo("attached");
        assertThat(selector.keys()).containsExactly(key);
        assertThat(channel.register(selector, OP_WRITE)).isSameAs(key);
        assertThat(key.interestOpsOr(OP_READ)).isEqualTo(OP_WRITE);
        assertThat(key.interestOps()).isEqualTo(OP_READ | OP_WRITE);
    }

    @Test
    void misuseIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> key.interestOps(OP_ACCEPT));
        assertThatIllegalArgumentException().isThrownBy(() -> selector.select(-1));
        assertThatThrownBy(() -> channel.configureBlocking(true)).isInstanceOf(IllegalBlockingModeException.class);
        assertThatThrownBy(() -> selector.keys().clear()).isInstanceOf(UnsupportedOperationException.class);
        assertThatThrownBy(() -> selector.selectedKeys().add(key)).isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void aChannelIsReadableForExactlyAsLongAsItHasADatagram() throws IOException {
        List<String> texts = List.of("a", "bb", "");
        for (String text : texts) {
            send(peer, text, channel);
        }

        for (String text : texts) {
            assertThat(selector.select(PATIENCE_MILLIS)).isOne();
            assertThat(selector.select(PATIENCE_MILLIS)).as("selected already").isZero();
            assertThat(key.readyOps()).isEqualTo(OP_READ);
            assertThat(selector.selectedKeys().remove(key)).isTrue();
            assertThat(receive(channel)).isEqualTo(text);
        }

        assertThat(selector.selectNow()).isZero();
    }

    @Test
    void readinessAddsUpWhileAKeyStaysSelected() throws IOException {
        key.interestOps(OP_WRITE);
        assertThat(selector.selectNow()).isOne();

        send(peer, "a", channel);
        key.interestOps(OP_READ);

        assertThat(selector.select(PATIENCE_MILLIS)).isOne();
        assertThat(key.readyOps()).isEqualTo(OP_READ | OP_WRITE);
    }

    @Test
    void aDatagramWakesEverySelector() throws Throwable {
        Selector other = CHANNELS.selector(provider);
        channel.register(other, OP_READ);
        var first = blockedIn("select", selector::select);
        var second = blockedIn("select", other::select);

        send(peer, "a", channel);

        assertThat(first.result()).isOne();
        assertThat(second.result()).isOne();
    }

    @Test
    void aChannelThatIsBoundAfterItsRegistrationIsWatched() throws Throwable {
        DatagramChannel late = CHANNELS.unbound(provider);
        late.configureBlocking(false).register(selector, OP_READ);
        var selecting = blockedIn("select", selector::select);

        send(peer, "a", late.bind(ANY_LOOPBACK_PORT));

        assertThat(selecting.result()).isOne();
    }

    @Test
    void aDatagramOfNoInterestDoesNotCutATimeoutShort() throws Throwable {
        key.interestOps(0);
        long startNanos = System.nanoTime();
        send(peer, "a", channel);

        assertThat(selector.select(100)).isZero();

        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isGreaterThan(Duration.ofMillis(95));
    }

    @Test
    void anActionGetsTheKeysInsteadOfTheSelectedSet() throws IOException {
        List<SelectionKey> ready = new ArrayList<>();
        send(peer, "a", channel);

        assertThat(selector.select(ready::add)).isOne();
        selector.select(same -> assertThatIllegalStateException().isThrownBy(selector::selectNow));

        assertThat(ready).containsExactly(key);
        assertThat(selector.selectedKeys()).isEmpty();
    }

    @Test
    void aWakeUpEndsOneSelection() throws Throwable {
        assertThat(selector.wakeup().wakeup().select()).isZero();
        assertThat(selector.wakeup().selectNow()).isZero();
        var selecting = blockedIn("select", selector::select);

        selector.wakeup();

        assertThat(selecting.result()).isZero();
    }

    @Test
    void anInterruptEndsASelectionAndClosesNothing() throws Throwable {
        var selecting = blockedIn("select", () -> selector.select() + selector.select() == 0 && Thread.interrupted());

        selecting.thread().interrupt();

        assertThat(selecting.result()).isTrue();
        assertThat(selector.isOpen() && channel.isOpen()).isTrue();
    }

    @Test
    void closingEndsASelectionAndDeregisters() throws Throwable {
        SelectionKey pipeKey = register(pipe().source(), OP_READ);
        var selecting = blockedIn("select", selector::select);

        selector.close();

        assertThat(selecting.result()).isZero();
        for (SelectionKey each : List.of(key, pipeKey)) {
            assertThat(each.isValid()).isFalse();
            assertThat(each.channel().isRegistered()).isFalse();
            assertThat(each.channel().isOpen()).isTrue();
        }
        assertThatThrownBy(selector::selectNow).isInstanceOf(ClosedSelectorException.class);
        assertThatThrownBy(selector::keys).isInstanceOf(ClosedSelectorException.class);
        assertThatThrownBy(() -> channel.register(selector, OP_READ)).isInstanceOf(ClosedSelectorException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCancelledKeyStaysUntilTheNextSelection(boolean ofAPipe) throws IOException {
        SelectableChannel writable = ofAPipe ? pipe().sink() : channel;
        SelectionKey cancelled = register(writable, OP_WRITE);
        selector.selectNow();

        cancelled.cancel();

        assertThat(writable.keyFor(selector)).isSameAs(cancelled);
        assertThat(selector.keys()).contains(cancelled);
        assertThatThrownBy(cancelled::readyOps).isInstanceOf(CancelledKeyException.class);
        assertThatThrownBy(() -> register(writable, OP_WRITE)).isInstanceOf(CancelledKeyException.class);
        writable.configureBlocking(true);

        assertThat(selector.selectNow()).isZero();
        assertThat(selector.selectedKeys()).isEmpty();
        assertThat(writable.isRegistered()).isFalse();
        assertThat(register(writable, OP_WRITE)).isNotSameAs(cancelled);
        assertThat(selector.selectNow()).isOne();
    }

    @Test
    void closingAChannelCancelsItsKey() throws IOException {
        send(peer, "unread", channel);
        awaitDelivered();

        channel.close();

        assertThat(key.isValid()).isFalse();
        assertThat(selector.selectNow()).isZero();
        assertThat(selector.keys()).isEmpty();
    }

    @Test
    void oneSelectorServesDatagramsTcpAndPipes() throws IOException {
        ServerSocketChannel server =
                CHANNELS.closeAfterTest(ServerSocketChannel.open().bind(ANY_LOOPBACK_PORT));
        SocketChannel client = CHANNELS.closeAfterTest(provider.openSocketChannel());
        Pipe pipe = pipe();
        SelectionKey serverKey = register(server, OP_ACCEPT);
        SelectionKey clientKey = register(client, OP_CONNECT);
        SelectionKey pipeKey = pipe.source().configureBlocking(false).register(selector, OP_READ, clientKey);

        client.connect(server.getLocalAddress());
        pipe.sink().write(bytes("a"));
        send(peer, "a", channel);
        Await.until("all to be selected", () -> {
            selector.select(PATIENCE_MILLIS);
            return selector.selectedKeys().size() == 4;
        });

        assertThat(List.of(key, serverKey, clientKey, pipeKey))
                .extracting(SelectionKey::readyOps)
                .containsExactly(OP_READ, OP_ACCEPT, OP_CONNECT, OP_READ);
        assertThat(client.keyFor(selector)).isSameAs(clientKey);
        assertThat(pipeKey.selector()).isSameAs(selector);
        assertThat(pipeKey.attachment()).isSameAs(clientKey);
    }

    /** The reader sees the end only once the descriptor is really closed. */
    @ParameterizedTest
    @ValueSource(strings = {"between selections", "during a selection", "after a cancel", "before the selector"})
    void aRegisteredChannelOfTheJdksGivesUpItsDescriptorWhenItIsClosed(String when) throws Throwable {
        Pipe pipe = pipe();
        SelectionKey sinkKey = register(pipe.sink(), 0);
        selector.selectNow();

        switch (when) {
            case "between selections" -> {
                pipe.sink().close();
                selector.selectNow();
            }
            case "before the selector" -> {
                pipe.sink().close();
                selector.close();
            }
            default -> {
                var selecting = blockedIn("select", selector::select);
                if (when.equals("after a cancel")) {
                    sinkKey.cancel();
                }
                pipe.sink().close();
                selector.wakeup();
                selecting.result();
            }
        }

        assertThat(pipe.source().configureBlocking(false).isBlocking()).isFalse();
        assertThat(pipe.source().read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }

    private SelectionKey register(SelectableChannel other, int ops) throws IOException {
        return other.configureBlocking(false).register(selector, ops);
    }

    private Pipe pipe() throws IOException {
        Pipe pipe = provider.openPipe();
        CHANNELS.closeAfterTest(pipe.sink());
        CHANNELS.closeAfterTest(pipe.source());
        return pipe;
    }
}
