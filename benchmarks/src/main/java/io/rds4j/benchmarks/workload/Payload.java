package io.rds4j.benchmarks.workload;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * | 0: sequence (8) | 8: time stamp (8) | 16: lane (8) | 24: ends the round (1) | ... | sequence again (8) |. The
 * second copy shows a payload that was put together from two.
 */
final class Payload {
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final int SEQUENCE = 0;
    private static final int STAMP = 8;
    private static final int LANE = 16;
    private static final int LAST = 24;

    private Payload() {}

    static byte[] forLane(int lane, int bytes) {
        var payload = new byte[bytes];
        LONG.set(payload, LANE, (long) lane);
        return payload;
    }

    static void write(byte[] payload, long sequence, long stampNanos, boolean last) {
        LONG.set(payload, SEQUENCE, sequence);
        LONG.set(payload, STAMP, stampNanos);
        payload[LAST] = (byte) (last ? 1 : 0);
        LONG.set(payload, payload.length - Long.BYTES, sequence);
    }

    static long sequence(byte[] payload) {
        return (long) LONG.get(payload, SEQUENCE);
    }

    static long trailer(byte[] payload) {
        return (long) LONG.get(payload, payload.length - Long.BYTES);
    }

    static long stampNanos(byte[] payload) {
        return (long) LONG.get(payload, STAMP);
    }

    static int lane(byte[] payload) {
        return (int) (long) LONG.get(payload, LANE);
    }

    static boolean isLast(byte[] payload) {
        return payload[LAST] != 0;
    }
}
