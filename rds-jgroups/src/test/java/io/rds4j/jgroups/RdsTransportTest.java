package io.rds4j.jgroups;

import static io.rds4j.jgroups.Stacks.replace;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.LogCapture;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jgroups.BytesMessage;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;
import org.jgroups.annotations.Property;
import org.jgroups.blocks.MethodCall;
import org.jgroups.blocks.RequestOptions;
import org.jgroups.blocks.RpcDispatcher;
import org.jgroups.jmx.ResourceDMBean;
import org.jgroups.logging.LogFactory;
import org.jgroups.protocols.TCP;
import org.jgroups.stack.IpAddress;
import org.jgroups.util.DefaultSocketFactory;
import org.jgroups.util.Util;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Members in one JVM, each on a node of its own. */
class RdsTransportTest {
    private static final long PATIENCE_MILLIS = Await.DEADLINE.toMillis();
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    static {
        LogFactory.useJdkLogger(true); // Which LogCapture can see.
    }

    private final int firstPort = Ports.free();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final RdsNode.Builder nodes = RdsNode.builder().linger(Duration.ZERO);
    private UnaryOperator<String> stackChange = xml -> xml;

    public static final class Doubler {
        public int twice(int number) {
            return 2 * number;
        }
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHARED_MEMORY"})
    void groupAndUnicastMessagesArriveInOrder(Transport transport) throws Exception {
        nodes.transport(transport);
        JChannel a = join("A");
        JChannel b = join("B");
        JChannel c = join("C");

        Tally.send(a, null, 0, 2_000, 1_000);
        Tally.send(b, c.getAddress(), 0, 20, 200_000);

        awaitCount("A", 2_000, a, b, c);
        awaitCount("B", 20, c);
        assertThat(transport(a).printConnections().lines())
                .hasSize(2)
                .allMatch(line -> line.contains(transport + ", up"));
        assertThat(dropsOf(a)).isZero();
    }

    @Test
    void groupCallsAreAnswered() throws Exception {
        RpcDispatcher caller = new RpcDispatcher(join("A"), new Doubler());
        opened.push(new RpcDispatcher(join("B"), new Doubler()));
        Await.until("a view of two", () -> caller.getChannel().getView().size() == 2);

        MethodCall call = new MethodCall(Doubler.class.getMethod("twice", int.class), 21);

        assertThat(caller.callRemoteMethods(null, call, RequestOptions.SYNC().timeout(PATIENCE_MILLIS))
                        .getResults())
                .containsExactly(42, 42);
    }

    @Test
    void aStateLargerThanAnyDatagramIsTransferred() throws Exception {
        byte[] state = new byte[20 << 20];
        new Random(1).nextBytes(state);
        CompletableFuture<byte[]> received = new CompletableFuture<>();
        Receiver holder = new Receiver() {
            @Override
            public void getState(OutputStream out) throws IOException {
                out.write(state);
            }

            @Override
            public void setState(InputStream in) throws IOException {
                received.complete(in.readAllBytes());
            }
        };
        join("A").setReceiver(holder);

        join("B").setReceiver(holder).getState(null, PATIENCE_MILLIS);

        assertThat(ByteBuffer.wrap(received.get())).isEqualTo(ByteBuffer.wrap(state));
    }

    @Test
    void aChannelConnectsAgainAfterADisconnect() throws Exception {
        JChannel a = join("A");
        JChannel b = join("B");

        b.disconnect();
        awaitView("[A]", a);
        b.connect("test");
        Tally.send(b, null, 0, 10, 100);

        awaitCount("B", 10, a, b);
    }

    /** MFC is left out, since waiting for the slowest member is its job. */
    @Test
    void aStalledMemberBlocksNoOtherAndCatchesUp() throws Exception {
        stackChange = xml -> withAttributes(
                replace(xml, "<MFC[^>]*>", ""),
                "send_buf_size='1M' recv_buf_size='64K' message_processing_policy='direct'");
        JChannel a = join("A");
        JChannel b = join("B");
        CompletableFuture<Void> released = new CompletableFuture<>();
        JChannel c = join("C").setReceiver(new Tally() {
            @Override
            public void receive(Message message) {
                released.join(); // The policy "direct" makes this the transport's own thread.
                super.receive(message);
            }
        });
        opened.push(() -> released.complete(null));

        for (int sent = 0; sent < 200; sent += 20) {
            Tally.send(a, null, sent, 20, 10_000);
            awaitCount("A", sent + 20, b);
        }

        assertThat(dropsOf(a)).isPositive();
        released.complete(null);
        awaitCount("A", 200, c);
        awaitView("[A, B, C]", a);
    }

    @Test
    void aMemberIsExcludedAlthoughItsAddressIsBoundAgainAtOnce() throws Exception {
        JChannel a = join("A");
        JChannel b = open("B", Ports.free());
        RdsNode node = node();
        transport(b).setNode(node);
        b.connect("test");
        var address = transport(b).localPhysicalAddress().getSocketAddress();
        awaitView("[A, B]", a);

        Util.shutdown(b);
        node.bind(address);

        awaitView("[A]", a);
    }

    @Test
    void dnsPingFindsTheMembers() throws Exception {
        stackChange = xml -> replace(xml, "<TCPPING[^>]*>", "<dns.DNS_PING dns_query='members.test'/>");
        JChannel a = join("A");
        JChannel b = open("B", firstPort);
        transport(b).setBindAddress(InetAddress.getByName("127.0.0.2"));

        b.connect("test");

        awaitView("[A, B]", a, b);
    }

    @Test
    void theElementOfTcpNeedsOnlyItsNameChanged() throws Exception {
        String element =
                replace(Stacks.resource("tcp-default.xml"), "(?s).*<TCP\\s(.*/>).*", "<io.rds4j.jgroups.RDS $1");
        stackChange = xml -> xml.replace(replace(xml, "(?s).*(<io.rds4j[^>]*>).*", "$1"), element);
        JChannel a = open("A", firstPort);
        transport(a).setBindAddress(ANY_PORT.getAddress()).setBindPort(firstPort);
        transport(a).getDiagnosticsHandler().setEnabled(false);
        assertThat(transport(a).getSockConnTimeout()).isEqualTo(300);
        a.connect("test");
        stackChange = xml -> xml;

        awaitView("[A, B]", a, join("B"));
    }

    @Test
    void everyAttributeOfTcpIsKnown() {
        assertThat(attributesOf(RDS.class)).containsAll(attributesOf(TCP.class));
    }

    @Test
    void tlsThatWasMeantForTcpIsNotLostInSilence() throws Exception {
        JChannel a = open("A", firstPort);
        try (LogCapture log = LogCapture.of(RDS.class.getName())) {
            transport(a).setSocketFactory(new DefaultSocketFactory(SSLContext.getDefault()));

            awaitWarning(log, "-Drds4j.tls");
        }
        stackChange = xml -> withAttributes(xml, "tls.enabled='true'");

        assertThatThrownBy(() -> open("B", firstPort)).hasMessageContaining("tls.enabled");
    }

    @Test
    void aPortThatIsTakenIsPassedOverWithinTheRange() throws Exception {
        int taken = node().bind(ANY_PORT).getLocalPort();
        JChannel a = open("A", taken);
        assertThatThrownBy(() -> a.connect("test")).hasStackTraceContaining("No port from " + taken + " to " + taken);

        JChannel again = open("A", taken);
        transport(again).setPortRange(100);
        again.connect("test");

        assertThat(transport(again).localPhysicalAddress().getPort()).isBetween(taken + 1, taken + 100);
    }

    @Test
    void theExternalAddressIsTheOneThatOthersAreTold() throws Exception {
        stackChange = xml -> withAttributes(xml, "external_addr='127.0.0.3' external_port='" + firstPort + "'");

        JChannel a = open("A", Ports.free()).connect("test");

        assertThat(transport(a).localPhysicalAddress()).isEqualTo(new IpAddress("127.0.0.3", firstPort));
    }

    @Test
    void whatIsTooLongOrNotOfJGroupsIsDroppedWithAWarning() throws Exception {
        stackChange = xml -> withAttributes(xml, "max_length='100K'");
        JChannel a = join("A");
        RdsSocket stranger = node().bind(ANY_PORT);
        try (LogCapture log = LogCapture.of(RDS.class.getName())) {
            for (int bytes : new int[] {1, 200_000}) {
                stranger.send(ByteBuffer.allocate(bytes), new InetSocketAddress(ANY_PORT.getAddress(), firstPort));
            }

            awaitWarning(log, "not of JGroups");
            awaitWarning(log, "200000 bytes exceed max_length");
        }
        awaitView("[A, B]", a, join("B"));
    }

    @Test
    void aMessageTooLargeForADatagramIsLoggedWithARemedy() throws Exception {
        nodes.maxDatagramBytes(100_000);
        stackChange = xml -> replace(xml, "<FRAG2[^>]*>", "");
        JChannel a = join("A");
        awaitView("[A, B]", a, join("B"));
        try (LogCapture log = LogCapture.of(RDS.class.getName())) {
            a.send(new BytesMessage(null, new byte[200_000]).setFlag(Message.Flag.NO_RELIABILITY));

            awaitWarning(log, "add FRAG2");
        }
    }

    private JChannel join(String name) throws Exception {
        return open(name, name.equals("A") ? firstPort : Ports.free()).connect("test");
    }

    private JChannel open(String name, int port) throws Exception {
        JChannel channel = Stacks.open(stackChange.apply(Stacks.ready(port, firstPort)), name, name.equals("A"));
        transport(channel).setNode(node());
        opened.push(channel);
        return channel.setReceiver(new Tally());
    }

    private RdsNode node() {
        RdsNode node = nodes.build();
        opened.add(node);
        return node;
    }

    private static String withAttributes(String xml, String attributes) {
        return replace(xml, "<io.rds4j.jgroups.RDS ", "$0" + attributes + " ");
    }

    private static List<String> attributesOf(Class<?> protocol) {
        return Stream.of(Util.getAllDeclaredFieldsWithAnnotations(protocol, Property.class))
                .map(Field::getName)
                .toList();
    }

    private static RDS transport(JChannel channel) {
        return (RDS) channel.stack().getTransport();
    }

    private static long dropsOf(JChannel channel) {
        return ((Number) new ResourceDMBean(transport(channel)).getAttribute("num_drops_on_full_member")).longValue();
    }

    private static void awaitCount(String sender, int count, JChannel... receivers) {
        for (JChannel receiver : receivers) {
            Await.until(
                    receiver.name() + " to have " + count + " messages of " + sender,
                    () -> ((Tally) receiver.getReceiver()).countFrom(sender) == count);
        }
    }

    private static void awaitView(String members, JChannel... channels) {
        for (JChannel channel : channels) {
            Await.until(
                    channel.name() + " to see " + members,
                    () -> channel.getView().getMembers().toString().equals(members));
        }
    }

    private static void awaitWarning(LogCapture log, String text) {
        Await.until("a warning", () -> log.messages().stream().anyMatch(message -> message.contains(text)));
    }
}
