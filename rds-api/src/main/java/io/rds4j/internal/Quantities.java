package io.rds4j.internal;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;

/**
 * Times and sizes as people and other products spell them. What cannot be read is an {@link IllegalArgumentException}
 * that says what to write. It uses no regular expression, since a new JVM's first socket waits for it.
 */
public final class Quantities {
    private static final String TIME = "use a number and ms, s, m or h, such as 500ms, 1.5s, 1m30s or PT5S";
    private static final String SIZE = "use a number of bytes, or of k, m or g, such as 64m, 64MB, 64Mi or 1.5g";
    private static final String COUNT = "use a whole number";

    /** Enough for any value, and too little for an exponent that would take long to expand. */
    private static final int MAX_SCALE = 30;

    private final String text;
    private final String remedy;
    private int position;

    private Quantities(String text, String remedy) {
        this.text = text.strip().toLowerCase(Locale.ROOT);
        this.remedy = remedy;
    }

    /** Only zero needs no unit: products disagree on whether 30 means seconds or milliseconds. */
    public static Duration duration(String text) {
        Quantities reader = new Quantities(text, TIME);
        if (reader.text.startsWith("p")) {
            try {
                return Duration.parse(reader.text);
            } catch (DateTimeParseException notIso) {
                throw new IllegalArgumentException(TIME, notIso);
            }
        }
        BigDecimal nanos = BigDecimal.ZERO;
        do {
            BigDecimal number = reader.number();
            String unit = reader.unit();
            if (number.signum() != 0 || !unit.isEmpty()) {
                nanos = nanos.add(number.multiply(BigDecimal.valueOf(nanosPer(unit))));
            }
        } while (!reader.isAtEnd());
        return Duration.ofNanos(nanos.min(BigDecimal.valueOf(Long.MAX_VALUE))
                .setScale(0, RoundingMode.CEILING)
                .longValue());
    }

    /** Every unit is a power of two, as in the JVM's own flags. */
    public static long bytes(String text) {
        Quantities reader = new Quantities(text, SIZE);
        BigDecimal number = reader.number();
        return reader.whole(number, bytesPer(reader.unit()), Long.MAX_VALUE);
    }

    /** A size that fits an {@code int}. */
    public static int smallBytes(String text) {
        Quantities reader = new Quantities(text, SIZE);
        BigDecimal number = reader.number();
        return (int) reader.whole(number, bytesPer(reader.unit()), Integer.MAX_VALUE);
    }

    /** A whole number from zero up. */
    public static int count(String text) {
        Quantities reader = new Quantities(text, COUNT);
        return (int) reader.whole(reader.number(), 1, Integer.MAX_VALUE);
    }

    private static long nanosPer(String unit) {
        return switch (unit) {
            case "ns", "nsec", "nanos", "nanosecond", "nanoseconds" -> 1;
            case "us", "\u00b5s", "\u03bcs", "usec", "micros", "microsecond", "microseconds" -> 1_000;
            case "ms", "msec", "millis", "millisecond", "milliseconds" -> 1_000_000;
            case "s", "sec", "secs", "second", "seconds" -> 1_000_000_000;
            case "m", "min", "mins", "minute", "minutes" -> 60_000_000_000L;
            case "h", "hr", "hour", "hours" -> 3_600_000_000_000L;
            case "d", "day", "days" -> 86_400_000_000_000L;
            default -> throw new IllegalArgumentException(TIME);
        };
    }

    private static long bytesPer(String unit) {
        return switch (unit) {
            case "", "b", "bytes" -> 1;
            case "k", "kb", "ki", "kib" -> 1L << 10;
            case "m", "mb", "mi", "mib" -> 1L << 20;
            case "g", "gb", "gi", "gib" -> 1L << 30;
            case "t", "tb", "ti", "tib" -> 1L << 40;
            default -> throw new IllegalArgumentException(SIZE);
        };
    }

    /** A fraction needs a unit: without one, 1.000 may well have meant a thousand. */
    private long whole(BigDecimal number, long unit, long most) {
        if (!isAtEnd() || (unit == 1 && number.scale() > 0)) {
            throw new IllegalArgumentException(remedy);
        }
        BigDecimal product = number.multiply(BigDecimal.valueOf(unit));
        if (product.compareTo(BigDecimal.valueOf(most)) > 0) {
            throw new IllegalArgumentException("that is too large: use a smaller value");
        }
        return product.longValue();
    }

    /** It may have an exponent, since Helm writes a large number as 2.68435456e+08. */
    private BigDecimal number() {
        int start = position;
        skip("0123456789.");
        if (text.startsWith("e", position)) {
            skip("e+-");
            skip("0123456789");
        }
        try {
            BigDecimal number = new BigDecimal(text.substring(start, position));
            if (Math.abs((long) number.scale()) > MAX_SCALE) {
                throw new IllegalArgumentException(remedy);
            }
            return number;
        } catch (NumberFormatException noNumber) {
            throw new IllegalArgumentException(remedy, noNumber);
        }
    }

    private String unit() {
        skip(" \t");
        int start = position;
        while (!isAtEnd() && Character.isLetter(text.charAt(position))) {
            position++;
        }
        String unit = text.substring(start, position);
        skip(" \t");
        return unit;
    }

    private void skip(String characters) {
        while (!isAtEnd() && characters.indexOf(text.charAt(position)) >= 0) {
            position++;
        }
    }

    private boolean isAtEnd() {
        return position == text.length();
    }
}
