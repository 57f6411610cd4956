package io.rds4j;

import java.net.SocketAddress;
import java.util.UUID;

/** The library's {@link PeerEvent}. */
record PeerChange(boolean isUp, SocketAddress address, UUID node, String nodeName, String detail) implements PeerEvent {
    @Override
    public String toString() {
        return address
                + (nodeName.isEmpty() ? "" : " (" + nodeName + ")")
                + (isUp ? " is up: " : " is down: ")
                + detail;
    }
}
