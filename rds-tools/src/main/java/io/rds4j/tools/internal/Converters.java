package io.rds4j.tools.internal;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The values of the command line, spelt as Linux's tools spell them. */
final class Converters {
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,10}(?:\\.\\d{1,9})?)([a-z]*)");

    private Converters() {}

    private static long quantity(String text, Map<String, Long> units, String form) {
        Matcher matcher = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
        Long unit = matcher.matches() ? units.get(matcher.group(2)) : null;
        if (unit == null) {
            throw new TypeConversionException("'" + text + "': use " + form);
        }
        return Math.round(Double.parseDouble(matcher.group(1)) * unit);
    }

    /** A whole number from 0 up, or one with K, M or G. */
    static final class Amount implements ITypeConverter<Integer> {
        private static final Map<String, Long> UNITS = Map.of("", 1L, "k", 1L << 10, "m", 1L << 20, "g", 1L << 30);

        @Override
        public Integer convert(String text) {
            long amount = quantity(text, UNITS, "a number from 0 up, such as 100, 64K or 1M");
            if (amount > Integer.MAX_VALUE) {
                throw new TypeConversionException("'" + text + "': use less than 2G");
            }
            return (int) amount;
        }
    }

    /** Seconds, unless a unit follows. */
    static final class Interval implements ITypeConverter<Duration> {
        private static final Map<String, Long> MICROS = Map.of("", 1_000_000L, "s", 1_000_000L, "ms", 1_000L, "us", 1L);

        @Override
        public Duration convert(String text) {
            long micros = quantity(text, MICROS, "seconds, or a number with s, ms or us, such as 200ms");
            return Duration.ofNanos(Math.min(micros, Long.MAX_VALUE / 4000) * 1000);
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
