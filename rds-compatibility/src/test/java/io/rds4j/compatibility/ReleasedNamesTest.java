package io.rds4j.compatibility;

import static io.rds4j.compatibility.Version.NEW;
import static io.rds4j.compatibility.Version.OLD;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.compatibility.Peer.Answer;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The names that scripts, dashboards and command lines rely on still mean something. */
class ReleasedNamesTest {
    private static final Pattern FLAG_OF_A_HELP_ROW =
            Pattern.compile("(?m)(?<=^  |^      |^  -\\w, )--?[a-zA-Z][\\w-]*");

    @TempDir
    Path directory;

    @Test
    void countersMetersAndJmxAttributesRemainAndEnumsDoNotGrow() {
        try (var old = new Peer(OLD, directory);
                var current = new Peer(NEW, directory)) {
            old.call("open");
            current.call("open");

            String[] released = old.call("names").split(" ");
            assertThat(released).contains("counter:links_lost", "meter:rds4j.connections.up", "jmx:Sockets");
            assertThat(current.call("names").split(" ")).contains(released);
            assertThat(current.call("constants")).isEqualTo(old.call("constants"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--help", "ping --help", "info --help", "stress --help"})
    void flagsRemain(String commandLine) {
        List<String> released = flagsIn(OLD.rds(directory, commandLine.split(" ")));

        assertThat(released).contains("-h", "--help").hasSizeGreaterThan(3);
        assertThat(flagsIn(NEW.rds(directory, commandLine.split(" ")))).containsAll(released);
    }

    @Test
    void everyPropertyIsStillKnownAndBothVersionsMeetOverTls() throws Exception {
        String[] properties = everyProperty();
        try (var old = new Peer(OLD, directory, properties);
                var current = new Peer(NEW, directory, properties)) {
            String oldPort = old.call("open");
            String currentPort = current.call("open");
            assertThat(old.jvm.output() + current.jvm.output()).doesNotContain("rds4j.");

            Answer oldSent = old.start("send", Traffic.MIXED, currentPort);
            Answer currentSent = current.start("send", Traffic.MIXED, oldPort);
            for (Peer peer : List.of(old, current)) {
                assertThat(peer.call("receive", Traffic.MIXED, 1, "steadily"))
                        .as("senders with a certificate")
                        .isEqualTo("1");
            }
            oldSent.await();
            currentSent.await();
        }
    }

    /** Without this, the silence in the test above would prove nothing. */
    @Test
    void anUnknownPropertyIsMentioned() {
        try (var current = new Peer(NEW, directory, "-Drds4j.lingers=1s")) {
            current.call("open");

            assertThat(current.jvm.output()).contains("rds4j.lingers");
        }
    }

    /** Besides {@code statsDirectory}, which every peer is given. */
    private String[] everyProperty() throws Exception {
        Path store = selfSignedStore();
        return Stream.of(
                        "transport=tcp",
                        "deliveryTimeout=2m",
                        "silenceTimeout=30s",
                        "handshakeTimeout=30000ms",
                        "linger=0",
                        "sendTimeout=1h",
                        "busyPoll=false",
                        "bufferBytes=64m",
                        "maxDatagramBytes=4096KiB",
                        "maxConnections=10",
                        "sharedMemoryDirectory=" + directory,
                        "allowList=127.0.0.0/8,::1",
                        "tls.keyStore=" + store,
                        "tls.keyStorePassword=secret",
                        "tls.trustStore=" + store,
                        "tls.trustStorePassword=secret")
                .map(property -> "-Drds4j." + property)
                .toArray(String[]::new);
    }

    private Path selfSignedStore() throws Exception {
        Path store = directory.resolve("node.p12");
        var keytool = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", store.toString());
        keytool.command()
                .addAll(List.of(
                        "-genkeypair -keyalg EC -dname CN=node -ext san=ip:127.0.0.1 -storepass secret".split(" ")));
        assertThat(keytool.start().waitFor()).as("keytool's exit status").isZero();
        return store;
    }

    private static List<String> flagsIn(String help) {
        return FLAG_OF_A_HELP_ROW
                .matcher(help)
                .results()
                .map(MatchResult::group)
                .toList();
    }
}
