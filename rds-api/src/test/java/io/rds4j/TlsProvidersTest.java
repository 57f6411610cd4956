package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.NumberedStream;
import java.nio.ByteBuffer;
import java.security.Provider;
import java.security.SecureRandom;
import java.security.Security;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing may be assumed of an SSLEngine that only the JDK's does. */
class TlsProvidersTest {
    private static final Map<String, String> CLASS_NAMES = Map.of(
            "Conscrypt", "org.conscrypt.OpenSSLProvider",
            "BouncyCastle", "org.bouncycastle.jsse.provider.BouncyCastleJsseProvider");

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @ParameterizedTest
    @CsvSource({
        "Conscrypt, SunJSSE", "SunJSSE, Conscrypt", "Conscrypt, Conscrypt",
        "BouncyCastle, SunJSSE", "SunJSSE, BouncyCastle", "BouncyCastle, BouncyCastle"
    })
    void aLargeDatagramCrossesBothWaysWithItsSendersCertificate(String dialling, String accepting) throws Exception {
        RdsSocket dialler = socketOf("CN=dialler", dialling);
        RdsSocket acceptor = socketOf("CN=acceptor", accepting);
        ByteBuffer payload = ByteBuffer.wrap(NumberedStream.fixed(1, 1 << 20).payload(0));

        dialler.send(payload.duplicate(), Nodes.addressOf(acceptor));

        acceptor.receive(datagram -> {
            assertThat(datagram.sourceCertificates().get(0).getSubjectX500Principal())
                    .hasToString("CN=dialler");
            acceptor.send(datagram.payload(), datagram.source());
        });
        dialler.receive(datagram -> {
            assertThat(datagram.sourceCertificates().get(0).getSubjectX500Principal())
                    .hasToString("CN=acceptor");
            assertThat(datagram.payload()).isEqualTo(payload);
        });
    }

    private RdsSocket socketOf(String subject, String providerName) throws Exception {
        Provider provider = CLASS_NAMES.containsKey(providerName)
                ? Class.forName(CLASS_NAMES.get(providerName))
                        .asSubclass(Provider.class)
                        .getConstructor()
                        .newInstance()
                : Security.getProvider(providerName);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX", provider);
        trust.init(TlsTestSupport.AUTHORITY.root().trustStore("JKS"));
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX", provider);
        keys.init(TlsTestSupport.AUTHORITY.issue(subject).keyStore("JKS"), TlsAuthority.PASSWORD.toCharArray());
        SSLContext context = SSLContext.getInstance("TLSv1.3", provider);
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), new SecureRandom());
        return Nodes.bind(nodes.node(builder -> builder.tls(() -> context)));
    }
}
