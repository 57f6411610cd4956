package io.rds4j.transport.internal.dialect.linux;

import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * What goes with a request for an RDMA connection over IPv4, and with its reply. Big-endian.
 *
 * <pre>
 *  0 sender's address (4) | 4 other address (4) | 8 major (1) | 9 minor (1) | 10 mask of minors (2)
 * 12 type of service (1)  | 16 ack (8)          | 24 credits (4) | 28 padding (4)
 * </pre>
 *
 * <p>We offer no credits, and so a kernel leaves its flow control off whatever its settings.
 */
final class PrivateData {
    /** What kernels propose to each other. */
    static final int VERSION_3_1 = 0x0301;

    private static final int VERSION_4_0 = 0x0400;
    private static final int VERSION_4_1 = 0x0401;
    private static final int KNOWN_MINORS = 0x0003;
    private static final int BYTES = 32;
    private static final int VERSION = 8;
    private static final int MINORS = 10;
    private static final int TYPE_OF_SERVICE = 12;

    private PrivateData() {}

    static byte[] encode(Ends ends, int version) {
        return ByteBuffer.allocate(BYTES)
                .put(ends.local().getAddress())
                .put(ends.remote().getAddress())
                .putShort((short) version)
                .putShort((short) KNOWN_MINORS)
                .array();
    }

    /** What a kernel sends with every refusal. */
    static byte[] refusal() {
        return ByteBuffer.allocate(Integer.BYTES)
                .order(ByteOrder.nativeOrder())
                .putInt(1)
                .array();
    }

    /** The reply to a request that has come over {@code ends}. Frames are the same in every version. */
    static byte[] answer(Ends ends, byte[] request) throws ProtocolException {
        ByteBuffer fields = padded(request);
        if (fields.getInt(0) != numberOf(ends.remote()) || fields.getInt(Integer.BYTES) != numberOf(ends.local())) {
            throw new ProtocolException("its request names other addresses than those of the connection");
        }
        if (fields.get(TYPE_OF_SERVICE) != 0) {
            throw new ProtocolException("it asks for a type of service: leave SIOCRDSSETTOS at 0");
        }
        int version = Short.toUnsignedInt(fields.getShort(VERSION));
        int sharedMinors = fields.getShort(MINORS) & KNOWN_MINORS;
        if (version == VERSION_3_1) {
            return encode(ends, VERSION_3_1);
        }
        if (version >> Byte.SIZE == 4 && sharedMinors != 0) {
            return encode(ends, sharedMinors == 1 ? VERSION_4_0 : VERSION_4_1);
        }
        throw unknown(version);
    }

    static void checkReply(byte[] reply) throws ProtocolException {
        int version = Short.toUnsignedInt(padded(reply).getShort(VERSION));
        if (version < VERSION_3_1) {
            throw unknown(version);
        }
    }

    private static int numberOf(InetAddress address) {
        return ByteBuffer.wrap(address.getAddress()).getInt();
    }

    private static ByteBuffer padded(byte[] data) {
        return ByteBuffer.wrap(Arrays.copyOf(data, BYTES));
    }

    private static ProtocolException unknown(int version) {
        return new ProtocolException(
                "it speaks RDS " + (version >> Byte.SIZE) + "." + (version & 0xFF) + ", and we 3.1, 4.0 and 4.1");
    }
}
