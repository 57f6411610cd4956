package io.rds4j.transport.internal.remote;

import java.util.EnumSet;
import java.util.Set;

/** What a grant may allow, and so the kinds of operation. The API mirrors them. */
public enum Right {
    READ(1),
    WRITE(2),
    ATOMIC(4);

    /** On the wire. */
    final int bit;

    Right(int bit) {
        this.bit = bit;
    }

    static int encode(Set<Right> rights) {
        return rights.stream().mapToInt(right -> right.bit).sum();
    }

    static Set<Right> decode(int bits) {
        Set<Right> rights = EnumSet.allOf(Right.class);
        rights.removeIf(right -> (bits & right.bit) == 0);
        return rights;
    }
}
