package io.rds4j.internal.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.Datagram;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A datagram of an exchange, as docs/wire-format.md defines it.
 *
 * <pre>| 0: "RDX" | 3: version, 1 | 4: kind | 5: zeros (3) | 8: id (8) | 16: body |</pre>
 *
 * @param body a copy
 */
record Frame(byte kind, long id, ByteBuffer body, SocketAddress sender, UUID node) {
    static final byte HELLO = 1;
    static final byte WELCOME = 2;
    static final byte REQUEST = 3;
    static final byte REPLY = 4;
    /** The handler has run, and the body says why there is no reply. */
    static final byte FAILED = 5;
    /** The handler will not run, and the body says why. */
    static final byte REFUSED = 6;

    static final int HEADER_BYTES = 16;

    private static final int MAGIC_AND_VERSION = 0x52445801;
    private static final int KIND = 4;
    private static final int ID = 8;
    private static final int MAX_TEXT_CHARS = 1000;

    /** Null for a datagram of anything else. */
    static @Nullable Frame read(Datagram datagram) {
        ByteBuffer bytes = datagram.payload();
        byte kind = kindOf(bytes);
        if (kind < HELLO || kind > REFUSED) {
            return null;
        }
        byte[] body = new byte[bytes.remaining() - HEADER_BYTES];
        bytes.get(bytes.position() + HEADER_BYTES, body);
        return new Frame(kind, idOf(bytes), ByteBuffer.wrap(body), datagram.sender(), datagram.sourceNode());
    }

    /** Zero for a datagram of anything else. */
    static byte kindOf(ByteBuffer bytes) {
        boolean ours = bytes.remaining() >= HEADER_BYTES && bytes.getInt(bytes.position()) == MAGIC_AND_VERSION;
        return ours ? bytes.get(bytes.position() + KIND) : 0;
    }

    static long idOf(ByteBuffer bytes) {
        return bytes.getLong(bytes.position() + ID);
    }

    /** Leaves the body's position alone. */
    static ByteBuffer write(byte kind, long id, ByteBuffer body) {
        return ByteBuffer.allocate(HEADER_BYTES + body.remaining())
                .putInt(0, MAGIC_AND_VERSION)
                .put(KIND, kind)
                .putLong(ID, id)
                .put(HEADER_BYTES, body, body.position(), body.remaining());
    }

    static ByteBuffer write(byte kind, long id, String text) {
        return write(kind, id, UTF_8.encode(text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS))));
    }

    /** The body as one printable line, since a peer wrote it and it will end up in a log. */
    String text() {
        return UTF_8.decode(body.slice(0, Math.min(body.remaining(), 3 * MAX_TEXT_CHARS)))
                .toString()
                .replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", " ");
    }
}
