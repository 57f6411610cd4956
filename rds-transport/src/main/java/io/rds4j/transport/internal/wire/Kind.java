package io.rds4j.transport.internal.wire;

/** The values of {@link Header#kind()}. Numbered frames are messages; the others are control frames. */
public final class Kind {
    /** What Linux also has: one datagram, a congestion map, or an ack-only frame. */
    public static final int PLAIN = 0;

    /** A message of several datagrams: see {@link Packing}. */
    public static final int PACKED = 1;

    /** From version 2: an empty message for nobody. Its ack says that the unnumbered frames before it have arrived. */
    public static final int MARKER = 2;

    /** Control: asks for a sign of life, and with it the current ack. */
    public static final int PROBE = 16;

    /** Control: the socket at the source port has closed. */
    public static final int PORT_CLOSED = 17;

    /** Control: this ack is final, and no message follows. */
    public static final int GOODBYE = 18;

    /** Control: the message after the ack was refused, as the source port has no room. */
    public static final int REFUSED_FULL = 19;

    /** Control: the message after the ack was refused, as nothing is bound to the source port. */
    public static final int REFUSED_NO_PORT = 20;

    /** Control: the message after the ack was refused, as it is larger than this node accepts. */
    public static final int REFUSED_TOO_LARGE = 21;

    /** Control, from version 2 like those below: the message after the ack continues a datagram that is not there. */
    public static final int REFUSED_NO_START = 22;

    /** Control: the message after the ack was refused, as another socket has the source port than the one it names. */
    public static final int REFUSED_GONE = 23;

    /** Unnumbered, but in order with messages: a flow needs room. With an extent of 0 it has ended. */
    public static final int ASK = 24;

    /** Control: a flow may send up to this position. */
    public static final int GRANT = 25;

    /** Control: say which socket has the destination port, now and whenever that changes. */
    public static final int PORT_QUERY = 26;

    /** Control: this socket has the source port, or none if its id is 0. */
    public static final int PORT_STATE = 27;

    /** Unnumbered, but takes turns with messages: a request, reply or notice of remote memory. */
    public static final int MEMORY = 32;

    private Kind() {}
}
