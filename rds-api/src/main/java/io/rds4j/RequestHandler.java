package io.rds4j;

import java.net.SocketAddress;
import java.nio.ByteBuffer;

/** Answers the requests that come to an {@link RdsExchange}. */
@FunctionalInterface
public interface RequestHandler {
    /**
     * Returns the reply, which is what remains in the buffer. It is copied, and its position does not move.
     *
     * @param request a copy, which is yours to keep, change or return
     * @param sender the very socket that asked: see {@link Datagram#sender}
     * @throws Exception to fail the request at once. The caller is shown its class and message
     */
    ByteBuffer answer(ByteBuffer request, SocketAddress sender) throws Exception;
}
