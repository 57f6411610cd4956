package io.rds4j.compatibility;

import static io.rds4j.compatibility.Version.NEW;
import static io.rds4j.compatibility.Version.OLD;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code rds info} of either version reads the nodes of both. */
class StatsFilesTest {
    private static final Pattern MEMBER = Pattern.compile("\"(\\w+)\":(\\[?\\{|\"(?:[^\"\\\\]|\\\\.)*\"|[^,}]*)");
    private static final List<String> TABLES =
            List.of("node", "counters", "sockets", "connections", "receiveQueues", "sendQueues", "retransmitQueues");

    @TempDir
    Path directory;

    @Test
    void bothCommandsShowTheSameOfBothNodesAndNoColumnIsGone() {
        Map<Version, Map<String, String>> shownByOldCommand = new TreeMap<>();
        for (Version version : Version.values()) {
            try (var node = new Peer(version, directory);
                    var frozen = new Peer(OLD, directory)) {
                fillEveryTable(node, frozen);
                node.jvm.pause();

                shownByOldCommand.put(version, info(OLD, node));
                assertThat(info(NEW, node))
                        .as("the %s node", version)
                        .containsAllEntriesOf(shownByOldCommand.get(version));
            }
        }

        assertThat(shownByOldCommand.get(OLD)).containsEntry("counters.links_opened", "1");
        assertThat(shownByOldCommand.get(NEW).keySet())
                .containsAll(shownByOldCommand.get(OLD).keySet());
    }

    /** The node holds datagrams that it does not read, and has sent some that are never acknowledged. */
    private void fillEveryTable(Peer node, Peer frozen) {
        String nodePort = node.call("open", Transport.TCP);
        String frozenPort = frozen.call("open", Transport.TCP);
        frozen.start("send", Traffic.SMALL, nodePort);
        Await.until("a datagram arrives", () -> node.counter("datagrams_received") > 0);
        frozen.jvm.pause();
        node.start("send", Traffic.SMALL, frozenPort);
        Await.until(
                "every table has a row",
                () -> info(OLD, node).keySet().stream()
                        .map(name -> name.substring(0, name.indexOf('.')))
                        .toList()
                        .containsAll(TABLES));
    }

    /** The cells of each table's last row, by table and column. Whether the node is hung changes by itself. */
    private Map<String, String> info(Version command, Peer node) {
        Map<String, String> cells = new TreeMap<>();
        String table = "heading";
        Matcher member = MEMBER.matcher(command.rds(directory, "info", "--json", Long.toString(node.jvm.pid())));
        while (member.find()) {
            if (member.group(2).endsWith("{")) {
                table = member.group(1);
            } else {
                cells.put(table + "." + member.group(1), member.group(2));
            }
        }
        cells.replace("heading.hung", "either");
        return cells;
    }
}
