package io.rds4j.transport.internal.security.tls;

import javax.net.ssl.SSLException;

/**
 * The peer has ended TLS with an alert. No provider says so in a type, but it shows: an end that fails sends an alert,
 * and one that has received an alert sends nothing more.
 */
public final class PeerAlertException extends SSLException {
    private static final long serialVersionUID = 1;

    PeerAlertException(SSLException reported) {
        super(reported.getMessage(), reported.getCause());
    }
}
