package io.rds4j.transport.internal.wire;

import java.util.OptionalInt;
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
    private static final int BYTES = 16;
    private static final int ABSENT = -1;

    private static final int END = 0;
    private static final int USED_KEY = 2;
    private static final int COOKIE = 3;
    private static final int PATHS = 5;

    /** By type, those that we only skip included. Linux takes an unknown one to be empty, and stops at a higher one. */
    private static final int[] BODY_BYTES = {0, 4, 4, 8, 8, 2, 4, 0, 1, 0, 0, 0, 0, 0, 0, 0};

    private final Header header;

    Extensions(Header header) {
        this.header = header;
    }

    /** Says how many TCP connections the sender supports per peer. */
    public void addPaths(int paths) {
        put(add(PATHS), Short.BYTES, paths);
    }

    /** Says that the sender has finished an operation with this key of the receiver's. */
    public void addUsedKey(int remoteKey) {
        put(add(USED_KEY), Integer.BYTES, remoteKey);
    }

    public OptionalInt usedKey() {
        int body = find(USED_KEY);
        return body == ABSENT ? OptionalInt.empty() : OptionalInt.of(intAt(body));
    }

    /** Offers memory of the sender's. */
    public void addCookie(Cookie cookie) {
        int body = add(COOKIE);
        put(body, Integer.BYTES, cookie.remoteKey());
        put(body + Integer.BYTES, Integer.BYTES, cookie.address());
    }

    public @Nullable Cookie cookie() {
        int body = find(COOKIE);
        return body == ABSENT ? null : new Cookie(intAt(body), intAt(body + Integer.BYTES));
    }

    /** Returns where the new entry's body starts. */
    private int add(int type) {
        int body = find(END);
        if (body == ABSENT || body + BODY_BYTES[type] > BYTES) {
            throw new IllegalStateException("the header has no room for an extension of type " + type);
        }
        header.extensionByte(body - 1, type);
        return body;
    }

    /** Where the body of the first whole entry of a type starts. */
    private int find(int wanted) {
        for (int position = 0; position < BYTES; ) {
            int type = header.extensionByte(position++);
            if (type >= BODY_BYTES.length || position + BODY_BYTES[type] > BYTES) {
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

    private void put(int position, int bytes, int value) {
        for (int i = 0; i < bytes; i++) {
            header.extensionByte(position + i, value >>> (Byte.SIZE * (bytes - 1 - i)));
        }
    }

    private int intAt(int position) {
        int value = 0;
        for (int i = 0; i < Integer.BYTES; i++) {
            value = (value << Byte.SIZE) | header.extensionByte(position + i);
        }
        return value;
    }
}
