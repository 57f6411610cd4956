package io.rds4j;

import static java.lang.System.Logger.Level.WARNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.internal.Quantities;
import io.rds4j.transport.internal.observe.Configuration.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @ParameterizedTest
    @CsvSource({
        "4096, 4096",
        "64m, 67108864",
        "64MB, 67108864",
        "64Mi, 67108864",
        "64 MiB, 67108864",
        "512kB, 524288",
        "1.5g, 1610612736",
        ".5G, 536870912",
        "100B, 100",
        "2.68435456e+08, 268435456"
    })
    void aSizeIsReadAsItIsUsuallySpelt(String text, long bytes) {
        assertThat(Quantities.bytes(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({
        "0, PT0S",
        "500ms, PT0.5S",
        "1.5s, PT1.5S",
        "5 s, PT5S",
        "5 Seconds, PT5S",
        "2min, PT2M",
        "1m30s, PT90S",
        "1h 0m 5s, PT1H5S",
        "250us, PT0.00025S",
        "1d, P1D",
        "PT5S, PT5S",
        "pt0.5s, PT0.5S"
    })
    void aTimeIsReadAsItIsUsuallySpelt(String text, Duration time) {
        assertThat(Quantities.duration(text)).isEqualTo(time);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            transport         | udp          | auto, tcp, shared-memory, rdma, linux-tcp, linux-rdma
            deliveryTimeout   | 30           | ms, s, m or h
            deliveryTimeout   | 1m30         | ms, s, m or h
            deliveryTimeout   | 0            | 1 ms or more
            linger            | -1s          | such as 500ms
            linger            | PT-1S        | must not be negative
            linger            | 1,5s         | such as 500ms
            linger            | ''           | such as 500ms
            linger            | 1e999999999s | such as 500ms
            busyPoll          | yes          | true or false
            bufferBytes       | lots         | such as 64m
            bufferBytes       | 1.000        | such as 64m
            bufferBytes       | 1g 5m        | such as 64m
            maxDatagramBytes  | 9g           | too large
            maxDatagramBytes  | 1k           | 16384 or more
            maxConnections    | 0            | 1 or more
            maxConnections    | 4k           | a whole number
            rdmaTypeOfService | 256          | from 0 to 255
            name              | ' '          | printable text
            """)
    void aWrongValueIsNamedWithARemedy(String name, String value, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RdsNode.builder().systemSettings(properties(name, value), Map.of()))
                .withMessageContainingAll("-Drds4j." + name + "=" + value, remedy);
    }

    @Test
    void aLaterCallBeatsAPropertyWhichBeatsAVariableWhichBeatsAnEarlierCall() {
        Properties properties = properties("linger", "1.5s");
        properties.setProperty("rds4j.name", "by property");
        Map<String, String> variables = Map.of(
                "RDS4J_LINGER", "9s",
                "RDS4J_BUFFER_BYTES", "32Mi",
                "RDS4J_SENDTIMEOUT", "PT2S",
                "RDS4J_SILENCE_TIMEOUT", "");

        RdsNode node = nodes.node(builder -> builder.bufferBytes(1 << 20)
                .systemSettings(properties, variables)
                .name("by call"));

        assertThat(node.stats().name()).isEqualTo("by call");
        assertThat(settingsOf(node))
                .contains(
                        new Setting("name", "by call", "builder"),
                        new Setting("linger", "1.5s", "-Drds4j.linger"),
                        new Setting("bufferBytes", "32MiB", "RDS4J_BUFFER_BYTES"),
                        new Setting("sendTimeout", "2s", "RDS4J_SENDTIMEOUT"),
                        new Setting("silenceTimeout", "5s", "default"),
                        new Setting("maxConnections", "32768", "default"));
    }

    @Test
    void everySettingThatIsShownCanBeSetAndIsInTheManual() throws IOException {
        String manual = Files.readString(Path.of("..", "docs", "settings.md"));
        for (Setting setting : settingsOf(nodes.node(builder -> builder.allowList("::1")))) {
            assertThat(manual).contains("`" + setting.name() + "`");
            if (!List.of("tls", "peerFilter").contains(setting.name())) {
                RdsNode.builder().systemSettings(properties(setting.name(), setting.value()), Map.of());
            }
        }
        assertThat(nodes.log().messages(WARNING)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "rds4j.lingr, -Drds4j.linger",
        "rds4j.delivery-timeout, -Drds4j.deliveryTimeout",
        "RDS4J.busyPoll, -Drds4j.busyPoll",
        "rds4j.bufferSize, -Drds4j.bufferBytes",
        "rds4j.statsDir, -Drds4j.statsDirectory",
        "RDS4J_MAX_CONECTIONS, RDS4J_MAX_CONNECTIONS",
        "rds4j_linger, RDS4J_LINGER"
    })
    void aMisspeltNameIsWarnedOfWithTheNearest(String typed, String meant) {
        Properties properties = new Properties();
        if (meant.startsWith("-D")) {
            properties.setProperty(typed, "secret");
        }
        RdsNode.builder().systemSettings(properties, properties.isEmpty() ? Map.of(typed, "secret") : Map.of());

        assertThat(nodes.log().messages(WARNING))
                .singleElement()
                .asString()
                .contains(typed, "Did you mean " + meant + "?")
                .doesNotContain("secret");
    }

    @Test
    void aSlipThatWouldLeaveTheNodeOpenIsAnError() {
        RdsNode.Builder builder = RdsNode.builder();

        assertThatThrownBy(() -> builder.systemSettings(properties("allowlist", "10.0.0.0/8"), Map.of()))
                .hasMessageContaining("rds4j.allowList");
        assertThatThrownBy(() -> builder.systemSettings(new Properties(), Map.of("RDS4J_TLS_CERT", "tls.crt")))
                .hasMessageContaining("RDS4J_TLS_CERTIFICATE");
        assertThatThrownBy(() -> builder.systemSettings(new Properties(), Map.of("RDS4J_ALLOW_LIST", "")))
                .hasMessageContaining("is not an address range");
    }

    @Test
    void theVariablesOfAKubernetesServiceAreNoSettings() {
        RdsNode.builder()
                .systemSettings(
                        new Properties(),
                        Map.of("RDS4J_SERVICE_HOST", "10.0.0.1", "RDS4J_TLS_PORT_4000_TCP", "tcp://10.0.0.1:4000"));

        assertThat(nodes.log().messages(WARNING)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"rds4j.tls.trust, without TLS", "rds4j.allowList, no allow list"})
    void aBuilderThatIgnoresAProtectionSaysSoAndWorksAsBefore(String property, String lack) throws IOException {
        RdsNode node;
        System.setProperty(property, "192.0.2.1");
        try {
            node = nodes.node();
        } finally {
            System.clearProperty(property);
        }
        RdsSocket socket = Nodes.bind(node);
        Nodes.send(socket, Nodes.addressOf(socket), "plain");

        assertThat(Nodes.receive(socket).text()).isEqualTo("plain");
        assertThat(nodes.log().messages(WARNING))
                .singleElement()
                .asString()
                .contains(lack, property, "systemSettings()");
    }

    @Test
    void valuesIgnoreCaseAndTakeEitherDash() throws IOException {
        Properties properties = properties("transport", "Shared_Memory");
        properties.setProperty("rds4j.maxDatagramBytes", "16K");
        RdsNode node = nodes.node(builder -> builder.systemSettings(properties, Map.of()));
        RdsSocket socket = Nodes.bind(node);

        Nodes.send(socket, Nodes.addressOf(socket), "x".repeat(16_384));
        Nodes.receive(socket);

        assertThat(node.stats().connections())
                .allMatch(connection -> connection.transport() == Transport.SHARED_MEMORY);
        assertThatThrownBy(() -> Nodes.send(socket, Nodes.addressOf(socket), "x".repeat(16_385)))
                .hasMessageContaining("16384");
    }

    @Test
    void aNodeIsNamedAfterItsHostAndProcess() {
        assertThat(nodes.node().stats().name())
                .matches(".+:" + ProcessHandle.current().pid());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "two\nlines", "\033[2J", "\ud800"})
    void aNameMustBePrintable(String name) {
        assertThatIllegalArgumentException().isThrownBy(() -> RdsNode.builder().name(name));
    }

    @Test
    void aNameIsBoundedInBytes() {
        RdsNode.builder().name("x".repeat(255));

        assertThatIllegalArgumentException().isThrownBy(() -> RdsNode.builder().name("é".repeat(128)));
    }

    private static List<Setting> settingsOf(RdsNode node) {
        return node.description().get().settings();
    }

    private static Properties properties(String name, String value) {
        Properties properties = new Properties();
        properties.setProperty("rds4j." + name, value);
        return properties;
    }
}
