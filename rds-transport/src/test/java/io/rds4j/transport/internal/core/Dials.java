package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** For tests of what carries dials out, with no socket or flow behind them. */
public final class Dials {
    private final LoneEngine host;
    private final Destination destination;

    public Dials(LoneEngine host, InetSocketAddress address) {
        this.host = host;
        destination = new Destination(new Target(address), address, false);
    }

    /** The next dial to the address. The last must have ended. */
    public Dial next(InetAddress boundIp) {
        host.engine.routes().dial(destination, boundIp);
        return host.dials.remove();
    }

    public boolean haveEnded() {
        return destination.dials.isEmpty();
    }
}
