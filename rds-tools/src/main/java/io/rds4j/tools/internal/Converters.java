package io.rds4j.tools.internal;

import io.rds4j.internal.Quantities;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The values of the command line, spelt as Linux's tools spell them. */
final class Converters {
    private Converters() {}

    /** A whole number from 0 up, or one with K, M or G. */
    static final class Amount implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            try {
                return Quantities.smallBytes(text);
            } catch (IllegalArgumentException wrong) {
                throw new TypeConversionException(
                        "'" + text + "': use a number from 0 up and less than 2G, such as 100, 64K or 1M");
            }
        }
    }

    /** Seconds, unless a unit follows. */
    static final class Interval implements ITypeConverter<Duration> {
        /** Short enough to add to a reading of the clock. */
        private static final Duration LONGEST = Duration.ofNanos(Long.MAX_VALUE / 4);

        @Override
        public Duration convert(String text) {
            try {
                Duration interval = Quantities.duration(text.matches("[\\d.eE+-]+") ? text + "s" : text);
                if (!interval.isNegative()) {
                    return interval.compareTo(LONGEST) < 0 ? interval : LONGEST;
                }
            } catch (IllegalArgumentException wrong) {
                // Its remedy does not mention plain seconds.
            }
            throw new TypeConversionException(
                    "'" + text + "': use seconds, or a number with s, ms, msec, us or usec, such as 200ms");
        }
    }

    /** A name or an IP address. */
    static final class Host implements ITypeConverter<InetAddress> {
        @Override
        public InetAddress convert(String text) {
            try {
                return InetAddress.getByName(text);
            } catch (UnknownHostException unknown) {
                throw new TypeConversionException("'" + text + "' is no known host: check the name, or use an address");
            }
        }
    }

    /** HOST:PORT or [IPv6]:PORT. Without a port, the port is 0. */
    static final class HostAndPort implements ITypeConverter<InetSocketAddress> {
        private static final Pattern WITH_PORT = Pattern.compile("(\\[.+]|[^:]+):([^:]*)");

        @Override
        public InetSocketAddress convert(String text) {
            Matcher matcher = WITH_PORT.matcher(text);
            if (!matcher.matches()) {
                return new InetSocketAddress(new Host().convert(text), 0);
            }
            int port = matcher.group(2).matches("\\d{1,5}") ? Integer.parseInt(matcher.group(2)) : 0;
            if (port < 1 || port > 65_535) {
                throw new TypeConversionException("'" + text + "': use HOST:PORT, with a port from 1 to 65535");
            }
            return new InetSocketAddress(new Host().convert(matcher.group(1)), port);
        }
    }
}
