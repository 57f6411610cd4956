package io.rds4j.transport.internal.wire;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a {@link HandshakeMessage}, big-endian.
 *
 * <pre>| 0: "RDS4" | 4: type (2) | 6: body length (2) | 8: body |</pre>
 *
 * <p>A later version may append fields to a body, so bytes past the known ones are ignored.
 */
public final class HandshakeCodec {
    public static final int PREFIX_BYTES = 8;
    public static final int MAX_BODY_BYTES = 2048;

    private static final int MAGIC = 0x52445334;
    private static final int MAX_TEXT_CHARS = 600;
    private static final int CREATE = 1;
    private static final int FROM_OPENER = 2;

    private static final short HELLO = 1;
    private static final short WELCOME = 2;
    private static final short ATTACH = 3;
    private static final short ATTACHED = 4;
    private static final short FORGOTTEN = 5;
    private static final short SUPERSEDED = 6;
    private static final short REJECTED = 7;
    private static final short OFFER = 8;
    private static final short ANSWER = 9;
    private static final short DECLINED = 10;
    private static final short COMMIT = 11;

    private HandshakeCodec() {}

    /** The whole message, ready to be written. */
    public static ByteBuffer encode(HandshakeMessage greeting) {
        ByteBuffer out = ByteBuffer.allocate(PREFIX_BYTES + MAX_BODY_BYTES).position(PREFIX_BYTES);
        short type = encodeBody(greeting, out);
        out.flip();
        return out.putInt(0, MAGIC).putShort(4, type).putShort(6, (short) (out.limit() - PREFIX_BYTES));
    }

    /** Checks the prefix at the start of {@code in}, and returns the length of the whole message. */
    public static int messageBytes(ByteBuffer in) throws ProtocolException {
        if (in.getInt(0) != MAGIC) {
            throw new ProtocolException("the peer does not speak rds4j's plain protocol: is it another program,"
                    + " or is TLS on at its end only?");
        }
        int bodyBytes = Short.toUnsignedInt(in.getShort(6));
        if (bodyBytes > MAX_BODY_BYTES) {
            throw new ProtocolException("the peer announced a handshake message of " + bodyBytes + " bytes");
        }
        return PREFIX_BYTES + bodyBytes;
    }

    /** Reads the one whole message that lies between the start and the limit of {@code in}. */
    public static HandshakeMessage decode(ByteBuffer in) throws ProtocolException {
        short type = in.getShort(4);
        in.position(PREFIX_BYTES);
        try {
            return switch (type) {
                case HELLO -> hello(in);
                case WELCOME -> welcome(in);
                case ATTACH -> attach(in);
                case ATTACHED -> new HandshakeMessage.Attached(in.getLong());
                case FORGOTTEN -> new HandshakeMessage.Forgotten();
                case SUPERSEDED -> new HandshakeMessage.Superseded(in.getLong());
                case REJECTED -> new HandshakeMessage.Rejected(text(in));
                case OFFER -> new HandshakeMessage.Offer(unsignedShort(in), bytes(in));
                case ANSWER -> new HandshakeMessage.Answer(bytes(in));
                case DECLINED -> new HandshakeMessage.Declined(text(in));
                case COMMIT -> new HandshakeMessage.Commit(unsignedShort(in), text(in));
                default -> throw new ProtocolException("the peer sent a handshake message of unknown type " + type);
            };
        } catch (BufferUnderflowException | UnknownHostException e) {
            throw new ProtocolException("the peer sent a malformed handshake message of type " + type);
        }
    }

    private static short encodeBody(HandshakeMessage greeting, ByteBuffer out) {
        if (greeting instanceof HandshakeMessage.Hello hello) {
            put(out.putShort((short) hello.oldestVersion()).putShort((short) hello.newestVersion()), hello.terms());
            put(out, hello.profile());
            return HELLO;
        } else if (greeting instanceof HandshakeMessage.Welcome welcome) {
            put(out.putShort((short) welcome.version()), welcome.terms());
            put(out, welcome.address().getAddress().getAddress());
            out.putShort((short) welcome.address().getPort());
            put(out, welcome.profile());
            return WELCOME;
        } else if (greeting instanceof HandshakeMessage.Attach attach) {
            int flags = (attach.create() ? CREATE : 0) | (attach.fromOpener() ? FROM_OPENER : 0);
            put(out.putShort((short) flags).putLong(attach.connectionId()), attach.token());
            out.putLong(attach.linkNumber()).putLong(attach.ack());
            return ATTACH;
        } else if (greeting instanceof HandshakeMessage.Attached attached) {
            out.putLong(attached.ack());
            return ATTACHED;
        } else if (greeting instanceof HandshakeMessage.Superseded superseded) {
            out.putLong(superseded.linkNumber());
            return SUPERSEDED;
        } else if (greeting instanceof HandshakeMessage.Rejected rejected) {
            put(out, rejected.reason());
            return REJECTED;
        } else if (greeting instanceof HandshakeMessage.Offer offer) {
            put(out.putShort((short) offer.fabric()), offer.details());
            return OFFER;
        } else if (greeting instanceof HandshakeMessage.Answer answer) {
            put(out, answer.details());
            return ANSWER;
        } else if (greeting instanceof HandshakeMessage.Declined declined) {
            put(out, declined.reason());
            return DECLINED;
        } else if (greeting instanceof HandshakeMessage.Commit commit) {
            put(out.putShort((short) commit.fabric()), commit.reason());
            return COMMIT;
        }
        return FORGOTTEN;
    }

    private static void put(ByteBuffer out, HandshakeMessage.Terms terms) {
        put(out, terms.node());
        out.putInt(terms.depth())
                .putInt(terms.frameBytes())
                .putInt(terms.heartbeatMillis())
                .putInt(terms.fabrics());
    }

    private static void put(ByteBuffer out, HandshakeMessage.@Nullable Profile profile) {
        if (profile != null) {
            put(out, profile.name());
            put(out.putLong(profile.home().networkId()), profile.home().ip().getAddress());
        }
    }

    private static void put(ByteBuffer out, UUID id) {
        out.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
    }

    private static void put(ByteBuffer out, String text) {
        put(out, text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).getBytes(StandardCharsets.UTF_8));
    }

    private static void put(ByteBuffer out, byte[] bytes) {
        out.putShort((short) bytes.length).put(bytes);
    }

    private static HandshakeMessage.Hello hello(ByteBuffer in) throws UnknownHostException {
        int oldestVersion = unsignedShort(in);
        int newestVersion = unsignedShort(in);
        return new HandshakeMessage.Hello(oldestVersion, newestVersion, terms(in), profile(in, newestVersion));
    }

    private static HandshakeMessage.Welcome welcome(ByteBuffer in) throws UnknownHostException {
        int version = unsignedShort(in);
        return new HandshakeMessage.Welcome(version, terms(in), address(in), profile(in, version));
    }

    private static HandshakeMessage.@Nullable Profile profile(ByteBuffer in, int version) throws UnknownHostException {
        return version < 2 || !in.hasRemaining()
                ? null
                : new HandshakeMessage.Profile(
                        text(in), new HandshakeMessage.Home(in.getLong(), InetAddress.getByAddress(bytes(in))));
    }

    private static HandshakeMessage.Attach attach(ByteBuffer in) {
        int flags = unsignedShort(in);
        return new HandshakeMessage.Attach(
                in.getLong(), uuid(in), (flags & CREATE) != 0, (flags & FROM_OPENER) != 0, in.getLong(), in.getLong());
    }

    private static HandshakeMessage.Terms terms(ByteBuffer in) {
        return new HandshakeMessage.Terms(uuid(in), in.getInt(), in.getInt(), in.getInt(), in.getInt());
    }

    private static InetSocketAddress address(ByteBuffer in) throws UnknownHostException {
        return new InetSocketAddress(InetAddress.getByAddress(bytes(in)), unsignedShort(in));
    }

    private static UUID uuid(ByteBuffer in) {
        return new UUID(in.getLong(), in.getLong());
    }

    /** A peer's text ends up in our log, where a line break would let it forge entries. */
    private static String text(ByteBuffer in) {
        char[] text = new String(bytes(in), StandardCharsets.UTF_8).toCharArray();
        for (int i = 0; i < text.length; i++) {
            text[i] = Character.isISOControl(text[i]) ? ' ' : text[i];
        }
        return new String(text);
    }

    private static byte[] bytes(ByteBuffer in) {
        int length = unsignedShort(in);
        if (length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    private static int unsignedShort(ByteBuffer in) {
        return Short.toUnsignedInt(in.getShort());
    }
}
