package io.rds4j.transport.internal.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.util.OptionalInt;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A view of a header's last 16 bytes, which only Linux's dialects use. Each entry is a type byte and a big-endian body,
 * whose size follows from the type. A zero ends the list.
 *
 * <pre>
 * 2 used key (4) | 3 a cookie's key (4) and address (4) | 5 paths (2)
 * </pre>
 */
public final class Extensions {
    private static final int START = 32;
    private static final int ABSENT = -1;

    private static final int END = 0;
    private static final int USED_KEY = 2;
    private static final int COOKIE = 3;
    private static final int PATHS = 5;

    /** By type, those that we only skip included. Linux takes an unknown one to be empty, and stops at a higher one. */
    private static final int[] BODY_BYTES = {0, 4, 4, 8, 8, 2, 4, 0, 1, 0, 0, 0, 0, 0, 0, 0};

    private final MutableDirectBuffer header;

    Extensions(MutableDirectBuffer header) {
        this.header = header;
    }

    /** Says how many TCP connections the sender supports per peer. */
    public void addPaths(int paths) {
        header.putShort(add(PATHS), (short) paths, BIG_ENDIAN);
    }

    /** Says that the sender has finished an operation with this key of the receiver's. */
    public void addUsedKey(int remoteKey) {
        header.putInt(add(USED_KEY), remoteKey, BIG_ENDIAN);
    }

    public OptionalInt usedKey() {
        int body = find(USED_KEY);
        return body == ABSENT ? OptionalInt.empty() : OptionalInt.of(header.getInt(body, BIG_ENDIAN));
    }

    /** Offers memory of the sender's. */
    public void addCookie(Cookie cookie) {
        int body = add(COOKIE);
        header.putInt(body, cookie.remoteKey(), BIG_ENDIAN);
        header.putInt(body + Integer.BYTES, cookie.address(), BIG_ENDIAN);
    }

    public @Nullable Cookie cookie() {
        int body = find(COOKIE);
        return body == ABSENT
                ? null
                : new Cookie(header.getInt(body, BIG_ENDIAN), header.getInt(body + Integer.BYTES, BIG_ENDIAN));
    }

    /** Returns where the new entry's body starts. */
    private int add(int type) {
        int body = find(END);
        if (body == ABSENT || body + BODY_BYTES[type] > Header.BYTES) {
            throw new IllegalStateException("the header has no room for an extension of type " + type);
        }
        header.putByte(body - 1, (byte) type);
        return body;
    }

    /** Where the body of the first whole entry of a type starts. */
    private int find(int wanted) {
        for (int position = START; position < Header.BYTES; ) {
            int type = Byte.toUnsignedInt(header.getByte(position++));
            if (type >= BODY_BYTES.length || position + BODY_BYTES[type] > Header.BYTES) {
                break;
            } else if (type == wanted) {
                return position;
            } else if (type == END) {
                break;
            }
            position += BODY_BYTES[type];
        }
        return ABSENT;
    }
}
