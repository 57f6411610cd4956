package io.rds4j.transport.internal.fabric;

import java.net.InetAddress;

/**
 * What a link starts from, whichever fabric it ends up on.
 *
 * @param stream the TCP connection. It belongs to the handshake until a queue pair is made, and then to that
 * @param wake has the set-up, or later the queue pair, polled soon. Any thread may run it; it is run anyway whenever
 *     the stream is readable or has room again
 */
public record Carrier(Stream stream, InetAddress localAddress, InetAddress remoteAddress, Runnable wake) {}
