package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static java.lang.System.Logger.Level.WARNING;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.TlsAuthority.Credentials;
import io.rds4j.fixtures.Await;
import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TlsPemTest extends TlsTestSupport {
    private static final String EXPIRY = "rds4j_certificate_expiry_seconds";
    private static final Credentials INTERMEDIATE = issue("CN=intermediate", "EC", AUTHORITY.root(), 20);

    private final Credentials alice = issue("CN=alice", "EC", INTERMEDIATE, 10);

    @TempDir
    Path directory;

    private Path certificate;
    private Path key;
    private Path trust;

    /** As Kubernetes mounts a secret: each name leads through one link, which is swapped to replace them all. */
    @BeforeEach
    void mountSecret() throws IOException {
        mount(alice);
        certificate = Files.createSymbolicLink(directory.resolve("tls.crt"), Path.of("..data", "tls.crt"));
        key = Files.createSymbolicLink(directory.resolve("tls.key"), Path.of("..data", "tls.key"));
        trust = Files.writeString(directory.resolve("ca.crt"), pem(AUTHORITY.root()));
    }

    @ParameterizedTest
    @CsvSource({"RSA, PRIVATE KEY", "RSA, RSA PRIVATE KEY", "EC, EC PRIVATE KEY", "Ed25519, PRIVATE KEY"})
    void everyUsualKindOfKeyIsPresentedWithItsChain(String algorithm, String form) throws IOException {
        Credentials own = issue("CN=alice", algorithm, INTERMEDIATE, 1);
        mount(own);
        PrivateKeyInfo info = PrivateKeyInfo.getInstance(own.key().getEncoded());
        if (form.startsWith("RSA")) {
            Files.writeString(
                    key, pem(form, info.parsePrivateKey().toASN1Primitive().getEncoded()));
        } else if (form.startsWith("EC")) {
            var curve = X9ObjectIdentifiers.prime256v1;
            BigInteger secret = ECPrivateKey.getInstance(info.parsePrivateKey()).getKey();
            Files.writeString(
                    key,
                    pem("EC PARAMETERS", curve.getEncoded())
                            + pem(form, new ECPrivateKey(256, secret, curve).getEncoded()));
        }

        assertPresents(node(), own);
    }

    @Test
    void filesAreReadAsWindowsAndEditorsSaveThem() throws IOException {
        String commented =
                "Bag Attributes\n  friendlyName: Zoë\n" + pem(INTERMEDIATE) + "subject=CN=alice\n" + pem(alice);
        Files.writeString(certificate, commented.replace("\n", "\r\n"), UTF_16);
        Files.writeString(key, "\ufeff" + Files.readString(key).strip());
        Files.writeString(trust, (pem(new TlsAuthority().root()) + pem(AUTHORITY.root())).indent(4));

        assertPresents(node(), alice);
    }

    @Test
    void aSwappedLinkReachesNewLinksAndTheExpiry() throws IOException {
        RdsNode node = node();
        Scraper scraper = new Scraper();
        new RdsMetrics(node).bindTo(scraper.registry());
        assertThat(scraper.value(EXPIRY)).isEqualTo((double) endOf(alice).getEpochSecond());

        Credentials renewed = issue("CN=alice", "EC", INTERMEDIATE, 30);
        mount(renewed);

        assertThat(scraper.value(EXPIRY)).isEqualTo((double) endOf(INTERMEDIATE).getEpochSecond());
        assertPresents(node, renewed);
        assertThat(nodes.log().messages(WARNING)).isEmpty();
    }

    @Test
    void aChainCutOffAnywhereLeavesTheOldOneInUse() throws IOException {
        RdsNode node = node();
        Credentials renewed = issue("CN=alice", "EC", INTERMEDIATE, 5);
        mount(renewed);
        String whole = Files.readString(certificate).strip();
        int boundary = pem(renewed).length();

        for (int length : List.of(0, 8, 200, boundary - 3, boundary, boundary + 5, boundary + 99, whole.length() - 1)) {
            Files.writeString(certificate, whole.substring(0, length));
            assertThat(node.description().certificateExpiry())
                    .as("at %d", length)
                    .isEqualTo(endOf(alice));
        }
        assertPresents(node, alice);
        awaitWarning("its chain lacks CN=intermediate");

        Files.writeString(certificate, whole);
        assertPresents(node, renewed);
    }

    @ParameterizedTest
    @CsvSource({"another key, is not the key of", "expired, is valid only from", "absent, cannot be read"})
    void aBadReplacementLeavesTheOldOneInUseAndIsWarnedOfOnce(String fault, String cause) throws IOException {
        RdsNode node = node();
        switch (fault) {
            case "another key" ->
                Files.writeString(
                        key, pem("PRIVATE KEY", AUTHORITY.issue("CN=bob").key().getEncoded()));
            case "expired" -> mount(issue("CN=alice", "EC", INTERMEDIATE, -1));
            default -> Files.delete(key);
        }

        assertPresents(node, alice);
        assertPresents(node, alice);
        awaitWarning(cause);
        assertThat(nodes.log().messages(WARNING))
                .filteredOn(line -> line.contains(cause))
                .hasSize(1);
    }

    @Test
    void aBadKeyDoesNotHoldUpARevocation() throws IOException {
        RdsNode node = node();
        Files.writeString(key, "");
        Files.writeString(trust, pem(new TlsAuthority().root()));

        assertThat(rejectionOf(node, addressOf(bind(tlsNode(SERVER))))).contains("PKIX");
    }

    @Test
    void atTheStartABadFileIsAnErrorThatNamesItsSetting() throws Exception {
        Files.writeString(key, pem(alice));
        assertError("RDS4J_TLS_KEY=" + key, "no private key");
        Files.writeString(key, pem("PRIVATE KEY", alice.key().getEncoded()).replaceFirst("\n.", "\n!"));
        assertError("RDS4J_TLS_KEY=" + key, "cannot be used");
        Files.write(certificate, alice.certificate().getEncoded());
        assertError("RDS4J_TLS_CERTIFICATE=" + certificate, "PEM file");
    }

    @Test
    void withoutItsParserItNamesTheLibrary() throws Exception {
        List<URL> urls = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!new File(entry).getName().startsWith("bc")) {
                urls.add(new File(entry).toURI().toURL());
            }
        }
        try (var loader = new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getPlatformClassLoader())) {
            var start = (Callable<?>) loader.loadClass(Start.class.getName())
                    .getConstructor(Map.class)
                    .newInstance(variables());

            assertThatIllegalArgumentException()
                    .isThrownBy(start::call)
                    .withMessageContaining("org.bouncycastle:bcpkix-jdk18on");
        }
    }

    private RdsNode node() {
        return nodes.node(builder -> patient(builder).systemSettings(new Properties(), variables()));
    }

    private Map<String, String> variables() {
        return Map.of(
                "RDS4J_TLS_CERTIFICATE", certificate.toString(),
                "RDS4J_TLS_KEY", key.toString(),
                "RDS4J_TLS_TRUST", trust.toString());
    }

    private void mount(Credentials own) throws IOException {
        Path version = Files.createTempDirectory(directory, "version");
        Files.writeString(version.resolve("tls.crt"), pem(own) + pem(INTERMEDIATE));
        Files.writeString(
                version.resolve("tls.key"), pem("PRIVATE KEY", own.key().getEncoded()));
        Files.move(
                Files.createSymbolicLink(directory.resolve("next"), version), directory.resolve("..data"), ATOMIC_MOVE);
    }

    /** To a new peer, and so on a new link. */
    private void assertPresents(RdsNode node, Credentials own) throws IOException {
        RdsSocket server = bind(tlsNode(SERVER));
        Nodes.send(bind(node), addressOf(server), "hello");
        server.receive(datagram -> assertThat(datagram.sourceCertificates())
                .containsExactly(own.certificate(), INTERMEDIATE.certificate()));
    }

    private void awaitWarning(String cause) {
        Await.until(cause, () -> nodes.log().messages(WARNING).toString().contains(cause));
    }

    private void assertError(String... parts) {
        assertThatIllegalArgumentException().isThrownBy(this::node).withMessageContainingAll(parts);
    }

    private static Instant endOf(Credentials credentials) {
        return credentials.certificate().getNotAfter().toInstant();
    }

    private static String pem(Credentials credentials) throws IOException {
        try {
            return pem("CERTIFICATE", credentials.certificate().getEncoded());
        } catch (CertificateEncodingException failure) {
            throw new AssertionError(failure);
        }
    }

    private static String pem(String type, byte[] content) throws IOException {
        StringWriter text = new StringWriter();
        try (PemWriter writer = new PemWriter(text)) {
            writer.writeObject(new PemObject(type, content));
        }
        return text.toString();
    }

    private static Credentials issue(String subject, String algorithm, Credentials issuer, int hoursLeft) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(Map.of("RSA", 2048, "EC", 256, "Ed25519", 255).get(algorithm));
            KeyPair keys = generator.generateKeyPair();
            X509Certificate certificate = new JcaX509CertificateConverter()
                    .getCertificate(new JcaX509v3CertificateBuilder(
                                    issuer.certificate(),
                                    BigInteger.valueOf(System.nanoTime()).abs(),
                                    Date.from(Instant.now().minus(Duration.ofDays(1))),
                                    Date.from(Instant.now().plus(Duration.ofHours(hoursLeft))),
                                    new X500Principal(subject),
                                    keys.getPublic())
                            .addExtension(
                                    Extension.basicConstraints, true, new BasicConstraints(!subject.contains("alice")))
                            .build(new JcaContentSignerBuilder("SHA256withECDSA").build(issuer.key())));
            return new Credentials(keys.getPrivate(), certificate);
        } catch (Exception failure) {
            throw new AssertionError(failure);
        }
    }

    /** Loaded by a class loader that has no Bouncy Castle. */
    public record Start(Map<String, String> variables) implements Callable<RdsNode.Builder> {
        @Override
        public RdsNode.Builder call() {
            return RdsNode.builder().systemSettings(new Properties(), variables);
        }
    }
}
