package io.rds4j;

import java.net.InetAddress;
import java.security.cert.X509Certificate;
import java.util.List;

/** Who is at the other end of a new link, as a {@linkplain RdsNode.Builder#peerFilter peer filter} sees it. */
public interface PeerIdentity {
    /** The other end of the TCP connection. Behind a relay or NAT, that is the relay. */
    InetAddress address();

    /** What it has proved under TLS, its own certificate first. Empty without TLS. */
    List<X509Certificate> certificates();
}
