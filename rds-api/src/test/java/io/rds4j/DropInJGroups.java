package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.ByteArrayInputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jgroups.Address;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;
import org.jgroups.View;

/** Three JGroups members on the JVM-wide factory, which needs a JVM of its own. */
final class DropInJGroups {
    private static final int ROUNDS = 5;
    private static final int MESSAGES_PER_ROUND = 100;

    private DropInJGroups() {}

    public static void main(String[] args) {
        try {
            run();
            System.out.println("survived");
            System.exit(0);
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            System.exit(1); // JGroups' threads would keep the JVM alive.
        }
    }

    private static void run() throws Exception {
        RdsSocketImplFactory.install();
        List<InetSocketAddress> addresses = List.of(Ports.freeAddress(), Ports.freeAddress(), Ports.freeAddress());
        List<Member> members = new ArrayList<>();
        for (InetSocketAddress address : addresses) {
            members.add(new Member(address, addresses, members.isEmpty()));
        }
        Await.until(
                "one view of three",
                () -> members.stream().allMatch(member -> member.view().size() == 3));
        View view = members.get(0).view();

        for (int round = 0; round < ROUNDS; round++) {
            for (int i = round * MESSAGES_PER_ROUND; i < (round + 1) * MESSAGES_PER_ROUND; i++) {
                for (Member member : members) {
                    member.channel.send(null, Integer.valueOf(i));
                }
            }
            RdsNode.shared().resetLinks();
            int expected = members.size() * (round + 1) * MESSAGES_PER_ROUND;
            Await.until("round " + round, () -> members.stream().allMatch(member -> member.count() == expected));
        }

        List<Integer> all =
                IntStream.range(0, ROUNDS * MESSAGES_PER_ROUND).boxed().toList();
        for (Member member : members) {
            assertThat(member.view().getViewId()).isEqualTo(view.getViewId());
            assertThat(member.received.values()).containsExactly(all, all, all);
        }
        NodeStats stats = RdsNode.shared().stats();
        assertThat(stats.counter("datagrams_received")).isGreaterThanOrEqualTo(6 * ROUNDS);
        assertThat(stats.counter("links_lost")).isPositive();
        assertThat(stats.counter("datagrams_truncated")).isZero();
    }

    private static final class Member implements Receiver {
        final JChannel channel;
        final Map<Address, List<Integer>> received = new ConcurrentHashMap<>();

        Member(InetSocketAddress address, List<InetSocketAddress> everyone, boolean first) throws Exception {
            String hosts = everyone.stream()
                    .map(each -> "127.0.0.1[" + each.getPort() + "]")
                    .collect(Collectors.joining(","));
            long joinMillis = first ? 100 : Await.DEADLINE.toMillis(); // Only the first may conclude that it is alone.
            String stack = """
                    <config>
                      <UDP bind_addr="127.0.0.1" bind_port="%d" port_range="0" ip_mcast="false" diag.enabled="false"/>
                      <TCPPING initial_hosts="%s" port_range="0"/>
                      <FD_ALL3/>
                      <pbcast.NAKACK2 use_mcast_xmit="false"/>
                      <UNICAST3/>
                      <pbcast.STABLE/>
                      <pbcast.GMS join_timeout="%d"/>
                    </config>
                    """.formatted(address.getPort(), hosts, joinMillis);
            channel = new JChannel(new ByteArrayInputStream(stack.getBytes(StandardCharsets.UTF_8)));
            channel.name("member-" + address.getPort()).setReceiver(this).connect("rds4j");
        }

        View view() {
            return channel.getView();
        }

        int count() {
            return received.values().stream().mapToInt(List::size).sum();
        }

        @Override
        public void receive(Message message) {
            received.computeIfAbsent(message.getSrc(), sender -> new CopyOnWriteArrayList<>())
                    .add(message.getObject());
        }
    }
}
