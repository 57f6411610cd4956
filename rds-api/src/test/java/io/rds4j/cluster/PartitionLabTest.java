package io.rds4j.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Sixteen JVMs send all to all over a network that loses packets and splits. It needs root, iproute2 and nftables.
 *
 * <p>Each JVM has a network namespace without a name, which vanishes with it. The first one's holds the bridge.
 */
@Tag("lab")
class PartitionLabTest {
    private static final int MEMBERS = 16;
    private static final int PER_ROUND = 100;
    private static final String LOSS = "numgen random mod 100 < 3 counter drop";

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private final List<ChildJvm> members = new ArrayList<>();
    private int sent;

    @Test
    void everyDatagramHasOneTrueFate() throws Exception {
        startMembers();
        filter(index -> LOSS);
        sendRound();
        everyone("settle", MEMBERS);
        assertEveryFilterHasDropped();

        // A partition that is long enough to break links, and then one that outlasts the delivery timeout.
        long silentLinks = everyone("wake");
        filter(index -> dropFrom(other -> other / 8 != index / 8));
        sendRound();
        Await.until("the links across it are silent", () -> everyone("wake") >= silentLinks + 8 * 8);
        assertEveryFilterHasDropped();
        filter(index -> LOSS);
        sendRound();
        everyone("settle", MEMBERS);

        filter(index -> dropFrom(other -> other % 2 != index % 2));
        sendRound();
        Await.until("links are silent again", () -> everyone("wake") >= silentLinks + 3 * 8 * 8);
        sendRound();
        everyone("settle", MEMBERS);
        assertEveryFilterHasDropped();

        filter(index -> "accept");
        sendRound();
        everyone("settle", MEMBERS);
        audit();
    }

    private void audit() {
        Map<Member.Entry, Integer> totals = new HashMap<>();
        for (int from = 0; from < MEMBERS; from++) {
            for (int to = 0; to < MEMBERS; to++) {
                List<Long> reports = Commands.run(members.get(from), "ledger", to);
                List<Long> arrivals = Commands.run(members.get(to), "ledger", from);
                auditFlow(from + " to " + to, reports, arrivals, totals);
            }
        }
        System.out.println(sent * MEMBERS * MEMBERS + " datagrams: " + totals);
        assertThat(totals).containsOnlyKeys(Member.Entry.values());
    }

    private void auditFlow(String flow, List<Long> reports, List<Long> arrivals, Map<Member.Entry, Integer> totals) {
        List<Long> received = numbersIn(arrivals, Member.Entry.RECEIVED, Member.Entry.RECEIVED_AFTER_GAP);
        List<Long> afterGap = numbersIn(arrivals, Member.Entry.RECEIVED_AFTER_GAP);
        List<Long> inDoubt = numbersIn(reports, Member.Entry.MAY_HAVE_ARRIVED);
        List<Long> lost = numbersIn(reports, Member.Entry.DID_NOT_ARRIVE);
        assertThat(received).as(flow).isSorted().doesNotHaveDuplicates().endsWith(sent - 1L);
        assertThat(inDoubt).as(flow).doesNotHaveDuplicates();

        List<Long> fates = new ArrayList<>(received);
        fates.removeAll(Set.copyOf(inDoubt));
        fates.addAll(inDoubt);
        fates.addAll(lost);
        Collections.sort(fates);
        assertThat(fates).as("the fates of " + flow).isEqualTo(Numbers.range(0, sent));

        long due = 0;
        for (long number : received) {
            assertThat(number == due || afterGap.contains(number))
                    .as("%s shows the gap before %d", flow, number)
                    .isTrue();
            due = number + 1;
        }
        Map.of(
                        Member.Entry.RECEIVED, received,
                        Member.Entry.RECEIVED_AFTER_GAP, afterGap,
                        Member.Entry.MAY_HAVE_ARRIVED, inDoubt,
                        Member.Entry.DID_NOT_ARRIVE, lost)
                .forEach((entry, numbers) -> numbers.forEach(number -> totals.merge(entry, 1, Integer::sum)));
    }

    private static List<Long> numbersIn(List<Long> ledger, Member.Entry... entries) {
        return ledger.stream()
                .filter(line -> List.of(entries).contains(Member.Entry.of(line)))
                .map(Member.Entry::numberOf)
                .toList();
    }

    private void startMembers() throws Exception {
        ChildJvm.Builder jvm = Patient.jvm(Member.class, Transport.TCP)
                .prefix("unshare", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh")
                .jvmFlags("-Xmx128m", "-Drds4j.silenceTimeout=2s", "-Drds4j.handshakeTimeout=3s")
                .jvmFlags("-Drds4j.deliveryTimeout=15s");
        for (int i = 0; i < MEMBERS; i++) {
            members.add(cluster.add(jvm.start()));
        }
        everyone("wake"); // Only now is each certain to have left this machine's own namespace.
        inNamespace(0, "ip link add name hub type bridge && ip link set hub up");
        for (int i = 0; i < MEMBERS; i++) {
            inNamespace(
                    0,
                    "ip link add name port%d up master hub type veth peer name wire netns %d"
                            .formatted(i, members.get(i).pid()));
            inNamespace(i, "ip address add %s/24 dev wire && ip link set wire up".formatted(ipOf(i)));
        }
    }

    private void sendRound() {
        everyone("send", MEMBERS, sent, sent + PER_ROUND);
        sent += PER_ROUND;
    }

    /** Returns how many links have been found silent so far. */
    private long everyone(String command, int... arguments) {
        members.forEach(member -> Commands.begin(member, command, arguments));
        return members.stream()
                .mapToLong(member -> Commands.awaitResult(member).get(0))
                .sum();
    }

    private void filter(IntFunction<String> ruleOfMember) throws Exception {
        for (int i = 0; i < MEMBERS; i++) {
            inNamespace(
                    i,
                    "nft 'add table ip faults; add chain ip faults in { type filter hook input priority 0; };"
                            + " flush chain ip faults in; add rule ip faults in " + ruleOfMember.apply(i) + "'");
        }
    }

    private static String dropFrom(IntPredicate isCutOff) {
        return IntStream.range(0, MEMBERS)
                .filter(isCutOff)
                .mapToObj(PartitionLabTest::ipOf)
                .collect(Collectors.joining(", ", "ip saddr { ", " } counter drop"));
    }

    private void assertEveryFilterHasDropped() throws Exception {
        for (int i = 0; i < MEMBERS; i++) {
            assertThat(inNamespace(i, "nft list table ip faults")).containsPattern("counter packets [1-9]");
        }
    }

    private String inNamespace(int member, String script) throws Exception {
        String pid = Long.toString(members.get(member).pid());
        Process process = new ProcessBuilder("nsenter", "--net", "--target", pid, "sh", "-c", script)
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s: %s", script, output).isZero();
        return output;
    }

    private static String ipOf(int member) {
        return Member.address(member).getAddress().getHostAddress();
    }
}
