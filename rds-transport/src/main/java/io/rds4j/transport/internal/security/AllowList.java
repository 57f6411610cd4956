package io.rds4j.transport.internal.security;

import io.rds4j.transport.internal.core.Engine;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The IP addresses that a node talks to, whoever dials. Immutable. */
public final class AllowList {
    /** It has no ranges, so that a node without a list parses nothing. */
    public static final AllowList EVERYONE = new AllowList(List.of());

    private final List<Range> ranges;

    private AllowList(List<Range> ranges) {
        this.ranges = ranges;
    }

    /** Parses CIDR ranges or single addresses, and never asks a name server. */
    public static AllowList of(List<String> ranges) {
        if (ranges.isEmpty()) {
            throw new IllegalArgumentException("the allow list is empty: name at least one range, such as 10.0.0.0/8");
        }
        return new AllowList(ranges.stream().map(Range::parse).toList());
    }

    public boolean contains(InetAddress peer) {
        for (Range range : ranges) {
            if (range.contains(peer.getAddress())) {
                return true;
            }
        }
        return ranges.isEmpty();
    }

    /**
     * For a dialect to call in the turn, before it dials or accepts.
     *
     * @return null if the peer is allowed; otherwise the reason, which has been counted and logged
     */
    public @Nullable String check(Engine engine, InetAddress peer) {
        HandshakeRejection refusal = refusalOf(peer);
        return refusal == null ? null : refusal.record(engine, peer.getHostAddress());
    }

    public @Nullable HandshakeRejection refusalOf(InetAddress peer) {
        return contains(peer)
                ? null
                : HandshakeRejection.told("the address " + peer.getHostAddress() + " is not on the allow list");
    }

    private record Range(int addressBytes, int hostBits, BigInteger network) {
        private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
        private static final Pattern FORM = Pattern.compile(
                "(?:(" + OCTET + "(?:\\." + OCTET + "){3})|(\\p{XDigit}*:[\\p{XDigit}:.]+))(?:/(\\d{1,3}))?");

        static Range parse(String text) {
            Matcher parts = FORM.matcher(text.strip());
            if (!parts.matches()) {
                throw malformed(text);
            }
            byte[] address;
            try {
                // In brackets, a malformed IPv6 address is an error and not a host name.
                address = InetAddress.getByName(parts.group(1) != null ? parts.group(1) : "[" + parts.group(2) + "]")
                        .getAddress();
            } catch (UnknownHostException e) {
                throw malformed(text);
            }
            int hostBits = parts.group(3) == null ? 0 : Byte.SIZE * address.length - Integer.parseInt(parts.group(3));
            if (hostBits < 0) {
                throw malformed(text);
            }
            return new Range(address.length, hostBits, new BigInteger(1, address).shiftRight(hostBits));
        }

        boolean contains(byte[] address) {
            return address.length == addressBytes
                    && new BigInteger(1, address).shiftRight(hostBits).equals(network);
        }

        private static IllegalArgumentException malformed(String text) {
            return new IllegalArgumentException(
                    "\"" + text + "\" is not an address range: use a form such as 10.0.0.0/8, fd00::/8 or 192.0.2.7");
        }
    }
}
