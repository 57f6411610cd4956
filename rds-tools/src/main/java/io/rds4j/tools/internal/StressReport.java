package io.rds4j.tools.internal;

import io.rds4j.ConnectionStats;
import io.rds4j.tools.internal.stress.Plan;
import io.rds4j.tools.internal.stress.Rates;
import io.rds4j.tools.internal.stress.Run;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** What {@code rds stress} prints, in the columns of Linux's rds-stress. */
final class StressReport {
    private final Output output;
    private final Plan plan;
    private final boolean summaryOnly;
    private boolean headed;

    StressReport(Output output, Plan plan, boolean summaryOnly) {
        this.output = output;
        this.plan = plan;
        this.summaryOnly = summaryOnly || plan.summaryOnly();
    }

    void printRow(Rates rates) {
        if (!summaryOnly) {
            output.json(printColumns("row", rates, ""));
        }
    }

    void printSummary(Run.Result result) {
        Map<String, Object> json = printColumns("summary", result.average(), "  (average)");
        Histogram nanos = result.roundTripNanos();
        if (nanos.getTotalCount() > 0) {
            Map<String, Object> percentiles = Output.object(
                    "p50", nanos.getValueAtPercentile(50) / 1e3,
                    "p90", nanos.getValueAtPercentile(90) / 1e3,
                    "p99", nanos.getValueAtPercentile(99) / 1e3,
                    "p99.9", nanos.getValueAtPercentile(99.9) / 1e3,
                    "max", nanos.getMaxValue() / 1e3);
            output.text(
                    "rtt us: p50 %.1f, p90 %.1f, p99 %.1f, p99.9 %.1f, max %.1f",
                    percentiles.values().toArray());
            json.put("rttPercentileMicros", percentiles);
        }
        output.text(
                "%d messages received in order%s; %d links lost",
                result.messagesReceived(), plan.verify() ? " and verified" : "", result.linksLost());
        json.putAll(Output.object(
                "messagesReceived", result.messagesReceived(),
                "verified", plan.verify(),
                "linksLost", result.linksLost()));
        result.connection().ifPresent(connection -> printTransport(connection, json));
        output.json(json);
    }

    private void printTransport(ConnectionStats connection, Map<String, Object> json) {
        String transport = Output.spell(connection.transport());
        output.text("transport %s (%s)", transport, Output.printable(connection.transportReason()));
        json.putAll(Output.object("transport", transport, "transportReason", connection.transportReason()));
    }

    private Map<String, Object> printColumns(String type, Rates rates, String note) {
        if (!headed) {
            headed = true;
            output.text(
                    "%4s %8s %8s %12s %12s %12s %8s %10s %6s",
                    "tsks", "tx/s", "rx/s", "tx+rx K/s", "mbi K/s", "mbo K/s", "tx us/c", "rtt us", "cpu %");
        }
        Map<String, Object> columns = Output.object(
                "tasks", plan.tasks(),
                "txPerSecond", rates.requestsSent(),
                "rxPerSecond", rates.requestsReceived(),
                "txRxKibPerSecond", rates.messageKib(),
                "mbiKibPerSecond", rates.remoteKibIn(),
                "mboKibPerSecond", rates.remoteKibOut(),
                "txMicrosPerCall", rates.sendMicros(),
                "rttMicros", rates.roundTripMicros(),
                "cpuPercent", rates.cpuPercent());
        output.text(
                "%4d %8.0f %8.0f %12.2f %12.2f %12.2f %8.2f %10.2f %6.2f" + note,
                columns.values().toArray());
        Map<String, Object> json = Output.object("type", type);
        json.putAll(columns);
        return json;
    }
}
