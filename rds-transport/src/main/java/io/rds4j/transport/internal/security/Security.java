package io.rds4j.transport.internal.security;

import java.net.InetAddress;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Whom a node talks to. The supplier and the filter are application code, and never run in the turn. */
public record Security(
        AllowList allowList,
        @Nullable Supplier<SSLContext> tls,
        @Nullable BiPredicate<InetAddress, List<X509Certificate>> peerFilter) {}
