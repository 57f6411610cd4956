package io.rds4j.tools.internal.stress;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * What the active side tells the passive one: the option block of rds-stress 2.0.7, packed and big-endian.
 *
 * <pre>
 *  0 depth | 4 request size | 8 ack size | 12 remote size | 16 passive address | 20 active address (4 each)
 * 24 port (2) | 26 tasks (2) | 32 summary only (1) | 35 verify (1) | 45 one way (1) | to 59: what has no meaning here
 * </pre>
 */
public record Plan(
        int port,
        int tasks,
        int depth,
        int requestBytes,
        int ackBytes,
        int remoteBytes,
        boolean oneWay,
        boolean verify,
        boolean summaryOnly) {
    public static final int MIN_MESSAGE_BYTES = StressMessage.HEADER_BYTES;

    static final int BYTES = 59;

    private static final int MAX_TASKS = 256;
    private static final int MAX_DEPTH = 65_535;
    private static final int MAX_OUTSTANDING = 1 << 20;
    private static final int MAX_MESSAGE_BYTES = 16 << 20;
    private static final long MAX_MEMORY_BYTES = 1L << 30;

    /** What is wrong with it and how to mend that. The passive side asks too, since the plan comes from a stranger. */
    public Optional<String> flaw() {
        long outstanding = (long) tasks * tasks * depth;
        if (tasks < 1 || tasks > MAX_TASKS) {
            return Optional.of("-t is " + tasks + ": use 1 to " + MAX_TASKS);
        } else if (depth < 1 || depth > MAX_DEPTH) {
            return Optional.of("-d is " + depth + ": use 1 to " + MAX_DEPTH);
        } else if (outstanding > MAX_OUTSTANDING) {
            return Optional.of(outstanding + " requests would be outstanding: lower -t or -d");
        } else if (port < 1 || port + 2 * tasks > 65_535) {
            return Optional.of("the tasks need the ports after " + port + ": lower -p");
        } else if (Math.min(requestBytes, ackBytes) < MIN_MESSAGE_BYTES
                || Math.max(requestBytes, ackBytes) > MAX_MESSAGE_BYTES) {
            return Optional.of("-q is " + requestBytes + " and -a is " + ackBytes + ": use 63 to 16M for each");
        } else if (remoteBytes < 0
                || 2 * outstanding * remoteBytes + (long) tasks * (requestBytes + ackBytes) > MAX_MEMORY_BYTES) {
            return Optional.of("the run would need over 1G of buffers: lower -D, -q, -t or -d");
        }
        return Optional.empty();
    }

    static Plan decode(ByteBuffer block) {
        return new Plan(
                block.getChar(24),
                block.getChar(26),
                block.getInt(0),
                block.getInt(4),
                block.getInt(8),
                block.getInt(12),
                block.get(45) != 0,
                block.get(35) != 0,
                block.get(32) != 0);
    }

    /** The run time stays 0, for no end: the active side ends the run by hanging up. */
    ByteBuffer encode(InetAddress active, InetAddress passive) {
        return ByteBuffer.allocate(BYTES)
                .putInt(0, depth)
                .putInt(4, requestBytes)
                .putInt(8, ackBytes)
                .putInt(12, remoteBytes)
                .putInt(16, StressMessage.lowBitsOf(passive))
                .putInt(20, StressMessage.lowBitsOf(active))
                .putChar(24, (char) port)
                .putChar(26, (char) tasks)
                .put(32, flag(summaryOnly))
                .put(35, flag(verify))
                .put(38, flag(true)) // The defaults of rds-stress: the congestion monitor,
                .put(41, flag(true)) // fences,
                .put(44, (byte) 0xFF) // no warnings,
                .put(45, flag(oneWay))
                .putInt(47, 1); // and remote memory in one piece.
    }

    private static byte flag(boolean set) {
        return (byte) (set ? 1 : 0);
    }
}
