package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.Endpoint;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One socket's options. Only the two buffer sizes do anything. The others are remembered, because libraries set them
 * as a matter of routine.
 */
public final class SocketOptions {
    private static final int MIN_BUFFER_BYTES = 64 * 1024;
    private static final int MAX_OCTET = 255;
    private static final Map<SocketOption<?>, Object> DEFAULTS = defaults();

    private final Map<SocketOption<?>, Object> changed = new ConcurrentHashMap<>();

    SocketOptions() {}

    public static Set<SocketOption<?>> supported() {
        return DEFAULTS.keySet();
    }

    public static void checkSupported(SocketOption<?> option) {
        if (!DEFAULTS.containsKey(requireNonNull(option))) {
            throw new UnsupportedOperationException("'" + option + "' not supported: see supportedOptions()");
        }
    }

    <T> T get(SocketOption<T> option) {
        return requireNonNull(option.type().cast(changed.getOrDefault(option, DEFAULTS.get(option))));
    }

    <T> void set(SocketOption<T> option, @Nullable T value) {
        if (!option.type().isInstance(value)) {
            throw new IllegalArgumentException(
                    option + " is " + value + ": pass a " + option.type().getSimpleName());
        }
        Object checked = requireNonNull(value);
        if (option == StandardSocketOptions.SO_SNDBUF || option == StandardSocketOptions.SO_RCVBUF) {
            checked = Math.max(MIN_BUFFER_BYTES, requireWithin(option, (Integer) checked, 1, Integer.MAX_VALUE));
        } else if (option == StandardSocketOptions.IP_TOS || option == StandardSocketOptions.IP_MULTICAST_TTL) {
            checked = requireWithin(option, (Integer) checked, 0, MAX_OCTET);
        }
        changed.put(option, checked);
    }

    private static int requireWithin(SocketOption<?> option, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(option + " is " + value + ": it must be from " + least + " to " + most);
        }
        return value;
    }

    private static Map<SocketOption<?>, Object> defaults() {
        Map<SocketOption<?>, Object> defaults = new HashMap<>();
        defaults.put(StandardSocketOptions.SO_SNDBUF, Endpoint.DEFAULT_SEND_LIMIT_BYTES);
        defaults.put(StandardSocketOptions.SO_RCVBUF, Endpoint.DEFAULT_RECEIVE_LIMIT_BYTES);
        defaults.put(StandardSocketOptions.SO_REUSEADDR, false);
        defaults.put(StandardSocketOptions.SO_REUSEPORT, false);
        defaults.put(StandardSocketOptions.SO_BROADCAST, true);
        defaults.put(StandardSocketOptions.IP_TOS, 0);
        defaults.put(StandardSocketOptions.IP_MULTICAST_TTL, 1);
        defaults.put(StandardSocketOptions.IP_MULTICAST_LOOP, true);
        extendedOption("SO_INCOMING_NAPI_ID").ifPresent(option -> defaults.put(option, 0));
        extendedOption("IP_DONTFRAGMENT").ifPresent(option -> defaults.put(option, false));
        return Map.copyOf(defaults);
    }

    /** By name, since the module {@code jdk.net} may be absent, and Java 17's lacks one of them. */
    private static Optional<SocketOption<?>> extendedOption(String name) {
        try {
            return Optional.of((SocketOption<?>) Class.forName("jdk.net.ExtendedSocketOptions")
                    .getField(name)
                    .get(null));
        } catch (ReflectiveOperationException absent) {
            return Optional.empty();
        }
    }
}
