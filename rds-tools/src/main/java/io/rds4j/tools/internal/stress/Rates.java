package io.rds4j.tools.internal.stress;

/**
 * One row of the report. The first five are per second.
 *
 * @param messageKib requests and acks, both ways
 * @param sendMicros the mean time of a call to send
 * @param cpuPercent this process's share of all the host's cores
 */
public record Rates(
        double requestsSent,
        double requestsReceived,
        double messageKib,
        double remoteKibIn,
        double remoteKibOut,
        double sendMicros,
        double roundTripMicros,
        double cpuPercent) {}
