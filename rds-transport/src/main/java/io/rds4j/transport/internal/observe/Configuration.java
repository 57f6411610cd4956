package io.rds4j.transport.internal.observe;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a node is set up, which only the API knows.
 *
 * @param certificateExpiry null unless its certificate comes from a file
 */
public record Configuration(
        List<Setting> settings, @Nullable Instant certificateExpiry) {
    /** One setting, whose value is no secret, and where that came from. */
    public record Setting(String name, String value, String source) {}
}
