package io.rds4j.internal;

import io.rds4j.stats.internal.StatsDirectory;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.observe.Configuration;
import io.rds4j.transport.internal.observe.Configuration.Setting;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node's settings as they took effect, spelt as they could be typed. Passwords are left out. */
public final class NodeDescription implements Supplier<Configuration> {
    private final Settings settings;
    private final long lingerNanos;
    private final long sendTimeoutNanos;
    private final List<String> allowedRanges;
    private final Map<String, String> sources;
    private final Setting statsDirectory =
            new Setting("statsDirectory", StatsDirectory.configured().toString(), StatsDirectory.source());
    private @Nullable List<Setting> rows;

    /** {@code sources} says, by a setting's name, where it came from if it is not the default. */
    public NodeDescription(
            Settings settings,
            long lingerNanos,
            long sendTimeoutNanos,
            List<String> allowedRanges,
            Map<String, String> sources) {
        this.settings = settings;
        this.lingerNanos = lingerNanos;
        this.sendTimeoutNanos = sendTimeoutNanos;
        this.allowedRanges = allowedRanges;
        this.sources = Map.copyOf(sources);
    }

    @Override
    public Configuration get() {
        if (rows == null) {
            rows = describe();
        }
        return new Configuration(rows, certificateExpiry());
    }

    /** When the certificate that new links present ends, or null unless it comes from a file. */
    public @Nullable Instant certificateExpiry() {
        return settings.security().tls() instanceof TlsFiles files ? files.expiry() : null;
    }

    private List<Setting> describe() {
        List<Setting> all = new ArrayList<>(List.of(
                row("name", settings.name()),
                row("transport", SystemSettings.spell(settings.transport().name())),
                row("deliveryTimeout", time(settings.limits().deliveryTimeoutNanos())),
                row("silenceTimeout", time(settings.limits().silenceNanos())),
                row("handshakeTimeout", time(settings.limits().handshakeNanos())),
                row("linger", time(lingerNanos)),
                row("sendTimeout", sendTimeoutNanos == Durations.NEVER ? "0" : time(sendTimeoutNanos)),
                row("busyPoll", settings.busyPoll()),
                row("bufferBytes", size(settings.limits().bufferBytes())),
                row("maxDatagramBytes", size(settings.limits().maxDatagramBytes())),
                row("maxConnections", settings.limits().maxConnections()),
                row("rdmaTypeOfService", settings.rdmaTypeOfService()),
                row("sharedMemoryDirectory", settings.sharedMemoryDirectory()),
                statsDirectory,
                row("allowList", String.join(",", allowedRanges)),
                row("peerFilter", settings.security().peerFilter() != null),
                row("tls", settings.security().tls() != null)));
        if (settings.security().tls() instanceof TlsFiles files) {
            all.addAll(files.settings());
        }
        return List.copyOf(all);
    }

    private Setting row(String name, Object value) {
        return new Setting(name, value.toString(), sources.getOrDefault(name, "default"));
    }

    private static String time(long nanos) {
        return BigDecimal.valueOf(nanos, 9).stripTrailingZeros().toPlainString() + "s";
    }

    private static String size(long bytes) {
        return bytes % (1 << 20) == 0 ? (bytes >> 20) + "MiB" : String.valueOf(bytes);
    }
}
