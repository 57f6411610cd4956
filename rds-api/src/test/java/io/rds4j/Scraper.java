package io.rds4j;

import io.micrometer.core.instrument.MockClock;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.Arrays;
import java.util.List;

/** A Prometheus registry, read as a Prometheus server reads it. */
final class Scraper {
    final MockClock clock = new MockClock();
    private final PrometheusMeterRegistry registry =
            new PrometheusMeterRegistry(PrometheusConfig.DEFAULT, new PrometheusRegistry(), clock);

    PrometheusMeterRegistry registry() {
        return registry;
    }

    /** The lines of one metric that have all these labels, each given as {@code name=value}. */
    List<String> series(String metric, String... labels) {
        return registry.scrape()
                .lines()
                .filter(line -> line.startsWith(metric + "{") || line.startsWith(metric + " "))
                .filter(line -> Arrays.stream(labels).allMatch(label -> line.contains(label.replace("=", "=\"") + '"')))
                .toList();
    }

    /** The value of the only such series, or NaN if there is not exactly one. */
    double value(String metric, String... labels) {
        List<String> lines = series(metric, labels);
        return lines.size() == 1
                ? Double.parseDouble(lines.get(0).substring(lines.get(0).lastIndexOf(' ')))
                : Double.NaN;
    }
}
