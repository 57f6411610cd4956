package io.rds4j.transport.internal.core;

/**
 * What this node tells its peers of itself.
 *
 * @param networkId the same for all processes that share a loopback interface, and different for others
 * @param newestVersion the newest wire version that it offers
 */
public record NodeProfile(String name, long networkId, int newestVersion) {}
