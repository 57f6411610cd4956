package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.TlsAuthority.PASSWORD;
import static io.rds4j.TlsAuthority.save;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.TlsAuthority.Credentials;
import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsPropertiesTest extends TlsTestSupport {
    private final Properties properties = new Properties();
    private Path keys;
    private Path trust;

    @BeforeEach
    void writeStores(@TempDir Path directory) throws Exception {
        keys = save(AUTHORITY.issue("CN=alice").keyStore("PKCS12"), directory.resolve("keys.p12"));
        trust = save(AUTHORITY.root().trustStore("JKS"), directory.resolve("trust.jks"));
        properties.setProperty("rds4j.tls.keyStore", keys.toString());
        properties.setProperty("rds4j.tls.keyStorePassword", PASSWORD);
        properties.setProperty("rds4j.tls.trustStore", trust.toString());
        properties.setProperty("rds4j.tls.trustStorePassword", PASSWORD);
    }

    @Test
    void aChangedKeyStoreIsUsedAtTheNextHandshake() throws Exception {
        RdsNode aliceNode = configuredNode();
        RdsSocket alice = bind(aliceNode);
        RdsSocket server = bind(tlsNode(SERVER));
        assertGetsThrough(alice, server);

        Credentials renewed = AUTHORITY.issue("CN=alice");
        save(renewed.keyStore("PKCS12"), keys);
        aliceNode.resetLinks();

        Nodes.send(alice, addressOf(server), "renewed");
        server.receive(datagram -> assertThat(datagram.sourceCertificates()).containsExactly(renewed.certificate()));
    }

    @Test
    void aChangedTrustStoreShutsOutWhomItNoLongerTrusts() throws Exception {
        RdsNode alice = configuredNode();
        assertGetsThrough(bind(alice), bind(tlsNode(SERVER)));

        save(new TlsAuthority().root().trustStore("JKS"), trust);

        assertThat(rejectionOf(alice, addressOf(bind(tlsNode(SERVER))))).contains("PKIX");
    }

    @Test
    void aHalfWrittenStoreLeavesTheOldOneInUseAndIsWarnedOf() throws IOException {
        RdsNode alice = configuredNode();
        Files.write(keys, new byte[0]);

        assertGetsThrough(bind(alice), bind(tlsNode(SERVER)));
        Await.until("the warning", () -> nodes.log().messages().toString().contains(keys + " cannot be used"));
    }

    @Test
    void aWrongPasswordIsNamedButNotShown() {
        properties.setProperty("rds4j.tls.keyStorePassword", "hunter2");

        assertThatIllegalArgumentException()
                .isThrownBy(this::configuredNode)
                .withMessageContaining("-Drds4j.tls.keyStorePassword")
                .satisfies(error -> assertThat(Throwables.getStackTrace(error)).doesNotContain("hunter2", PASSWORD));
    }

    @Test
    void bothStoresAreNeeded() {
        properties.remove("rds4j.tls.trustStore");

        assertError("-Drds4j.tls.trustStore is missing");
    }

    @Test
    void anAbsentFileIsAnError() throws IOException {
        Files.delete(keys);

        assertError(keys + " cannot be read");
    }

    @Test
    void aKeyStoreNeedsAKey() {
        properties.setProperty("rds4j.tls.keyStore", trust.toString());

        assertError("no private key");
    }

    @Test
    void aMisspeltNameDoesNotMeanPlainText() {
        properties.clear();
        properties.setProperty("rds4j.tls.keystore", keys.toString());

        assertError("Did you mean -Drds4j.tls.keyStore?");
    }

    @Test
    void theAllowListTakesCommas() throws IOException {
        properties.setProperty("rds4j.allowList", "::1, 127.0.0.2/31");

        assertThat(rejectionOf(configuredNode(), addressOf(bind(tlsNode(SERVER)))))
                .contains("127.0.0.1 is not on the allow list");
    }

    @Test
    void aWrongAllowListIsAnError() {
        properties.setProperty("rds4j.allowList", "127.0.0.0/8,localhost");

        assertError("\"localhost\" is not an address range");
    }

    private RdsNode configuredNode() {
        return nodes.node(builder -> patient(builder).systemSettings(properties, Map.of()));
    }

    private void assertError(String part) {
        assertThatIllegalArgumentException().isThrownBy(this::configuredNode).withMessageContaining(part);
    }
}
