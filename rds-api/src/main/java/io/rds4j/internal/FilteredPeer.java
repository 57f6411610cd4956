package io.rds4j.internal;

import io.rds4j.PeerIdentity;
import java.net.InetAddress;
import java.security.cert.X509Certificate;
import java.util.List;

/** What a peer filter is shown. */
public record FilteredPeer(InetAddress address, List<X509Certificate> certificates) implements PeerIdentity {}
