package io.rds4j.transport.internal.wire;

/**
 * Linux's name for a range of registered memory. It tells neither the length nor the kinds of access.
 *
 * @param remoteKey the key of the owner's adapter
 * @param address what requests call the range's first byte, unsigned: regions count from the start of their first page
 */
public record Cookie(int remoteKey, int address) {
    /** Opens nothing. A kernel shows its application no cookie at all. */
    public static final Cookie NONE = new Cookie(0, 0);

    /** From the 64 bits that an {@code AF_RDS} program sees. */
    public static Cookie fromBits(long bits) {
        return new Cookie((int) bits, (int) (bits >>> Integer.SIZE));
    }

    public long bits() {
        return (long) address << Integer.SIZE | Integer.toUnsignedLong(remoteKey);
    }
}
