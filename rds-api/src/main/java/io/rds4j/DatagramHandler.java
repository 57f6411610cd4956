package io.rds4j;

import java.io.IOException;

/** Takes datagrams without a copy, on the thread that asked for them. It may send, receive or close. */
@FunctionalInterface
public interface DatagramHandler {
    /** If this throws, the datagram is consumed and the caller gets the exception. */
    void onDatagram(Datagram datagram) throws IOException;
}
