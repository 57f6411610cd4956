package io.rds4j.transport.internal.observe;

import java.net.InetSocketAddress;

/**
 * What one socket has outstanding to one address.
 *
 * @param holdUp why the backlog has not gone yet, in words
 */
public record FlowSnapshot(InetSocketAddress destination, long pendingBytes, boolean paused, String holdUp) {}
