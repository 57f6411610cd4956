package io.rds4j.jgroups;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import org.jgroups.JChannel;
import org.jgroups.View;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Three JVMs on their shared nodes, with no failure detector but the transport. */
class ClusterOfJvmsTest {
    private static final int MESSAGES = 2_000;

    private final List<ChildJvm> started = new ArrayList<>();

    /** Longer than any wait here, so that a suspicion cannot come from a busy machine. */
    private String silenceTimeout = "5m";

    @AfterEach
    void killAll() {
        started.forEach(ChildJvm::close);
    }

    @Test
    void theClusterSurvivesLinkResetsAKillAndARejoin() {
        int portOfA = Ports.free();
        int portOfB = Ports.free();
        ChildJvm a = join("A", portOfA, portOfA);
        ChildJvm b = join("B", portOfB, portOfA);
        ChildJvm c = join("C", Ports.free(), portOfA);
        tell("await-view [A,B,C]", a, b, c);

        tell("send", a, b, c);
        tell("await-messages A B C", a, b, c);
        for (ChildJvm member : List.of(a, b, c)) {
            assertThat(member.output()).as("a reset is no suspicion").contains("after 0 suspicions");
        }

        a.kill();
        tell("await-view [B,C]", b, c);

        ChildJvm again = join("A2", portOfA, portOfB);
        tell("await-view [B,C,A2]", b, c, again);
        tell("send", again);
        tell("await-messages A2", b, c, again);
    }

    @Test
    void aFrozenMemberIsExcluded() {
        silenceTimeout = "3s";
        int portOfA = Ports.free();
        ChildJvm a = join("A", portOfA, portOfA);
        ChildJvm b = join("B", Ports.free(), portOfA);
        assertThat(b.output()).contains("joined [A,B]");

        b.pause();

        tell("await-view [A]", a);
    }

    private ChildJvm join(String name, int port, int knownPort) {
        ChildJvm jvm = ChildJvm.of(Member.class)
                .jvmFlags("-Drds4j.silenceTimeout=" + silenceTimeout, "-XX:TieredStopAtLevel=1")
                .start(name, Integer.toString(port), Integer.toString(knownPort));
        started.add(jvm);
        jvm.awaitLine("joined");
        return jvm;
    }

    private static void tell(String command, ChildJvm... members) {
        for (ChildJvm member : members) {
            member.sendLine(command);
        }
        for (ChildJvm member : members) {
            member.awaitLine("done " + command);
        }
    }

    static final class Member {
        private Member() {}

        public static void main(String[] args) throws Exception {
            String stack = Stacks.ready(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
            Tally tally = new Tally();
            try (JChannel channel = Stacks.open(stack, args[0], args[1].equals(args[2]))) {
                channel.setReceiver(tally).connect("test");
                System.out.println("joined " + names(channel.getView()));
                BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
                for (String command; (command = commands.readLine()) != null; ) {
                    obey(List.of(command.split(" ")), channel, tally);
                    RDS transport = (RDS) channel.stack().getTransport();
                    System.out.println("done " + command + " after " + transport.numSuspectEvents() + " suspicions");
                }
            }
        }

        private static void obey(List<String> words, JChannel channel, Tally tally) throws Exception {
            for (String word : words.subList(1, words.size())) {
                Await.until(
                        word,
                        () -> words.get(0).equals("await-view")
                                ? names(channel.getView()).equals(word)
                                : tally.countFrom(word) == MESSAGES);
            }
            if (words.get(0).equals("send")) {
                sendThroughResets(channel);
            }
        }

        private static void sendThroughResets(JChannel channel) throws Exception {
            RdsNode node = RdsNode.shared();
            for (int sent = 0; sent < MESSAGES; sent += MESSAGES / 5) {
                Tally.send(channel, null, sent, MESSAGES / 5, 1_000);
                long opened = node.stats().counter("links_opened");
                Await.until("a link", () -> node.stats().connections().stream().anyMatch(link -> link.isUp()));
                node.resetLinks();
                Await.until("a link to resume", () -> node.stats().counter("links_opened") > opened);
            }
        }

        private static String names(View view) {
            return view.getMembers().toString().replace(" ", "");
        }
    }
}
