package io.rds4j.transport.internal.security.tls;

import java.nio.ByteBuffer;

/** Reads the one thing from our own ServerHello that {@code SSLEngine} does not tell. See RFC 8446, section 4.1.3. */
final class ServerHello {
    static final int HANDSHAKE_RECORD = 22;

    private static final int RECORD_HEADER_BYTES = 5;
    private static final int SERVER_HELLO = 2;
    private static final int SESSION_ID_OFFSET = 38;
    private static final int CIPHER_AND_COMPRESSION_BYTES = 3;
    private static final int PRE_SHARED_KEY = 41;

    private ServerHello() {}

    /** Whether these records, which our engine has made, hold a ServerHello that resumes a session. */
    static boolean resumesSession(ByteBuffer records) {
        for (int body = RECORD_HEADER_BYTES;
                body < records.limit();
                body = skipVector(records, body - Short.BYTES) + RECORD_HEADER_BYTES) {
            if (records.get(body - RECORD_HEADER_BYTES) == HANDSHAKE_RECORD && records.get(body) == SERVER_HELLO) {
                int extensions = body
                        + SESSION_ID_OFFSET
                        + 1
                        + records.get(body + SESSION_ID_OFFSET)
                        + CIPHER_AND_COMPRESSION_BYTES;
                int end = skipVector(records, extensions);
                for (int at = extensions + Short.BYTES; at < end; at = skipVector(records, at + Short.BYTES)) {
                    if (records.getShort(at) == PRE_SHARED_KEY) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    /** Where the bytes end whose length stands at {@code offset}. */
    private static int skipVector(ByteBuffer bytes, int offset) {
        return offset + Short.BYTES + Short.toUnsignedInt(bytes.getShort(offset));
    }
}
