package io.rds4j;

import java.net.SocketAddress;
import java.util.UUID;

/** A watched peer's present state, or a change of it. Events alternate between up and down. */
public interface PeerEvent {
    /** Whether a socket is bound at the address, and its node answers. */
    boolean isUp();

    /** The address that was passed to {@link RdsSocket#watch}. */
    SocketAddress address();

    /** The node that has come up or gone down, which is another after a restart. All zeros if none was ever seen. */
    UUID node();

    /** That node's {@linkplain RdsNode.Builder#name name}. Empty if none was ever seen, or it runs release 0.1.0. */
    String nodeName();

    /** What has happened, in words for a log. */
    String detail();
}
