package io.rds4j.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.benchmarks.workload.Figure;
import java.io.StringReader;
import java.util.List;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class ReportTest {
    private final List<Result> results = List.of(result("ours", 6), result("peer-a", 2), result("peer-b", 4));

    @Test
    void theMedianIsTheMiddleOrTheMeanOfTwo() {
        assertThat(result("odd", 9, 1, 2).median(Figure.RATE)).isEqualTo(2);
        assertThat(result("even", 9, 1, 2, 4).median(Figure.RATE)).isEqualTo(3);
    }

    @Test
    void aRateIsJudgedAgainstThePeersFastestAndADelayAgainstItsShortest() {
        var rate = new Target(Figure.RATE, "ours", 1.1, "peer");
        assertThat(rate.measure(results)).hasValue(1.5);
        assertThat(rate.isHeldBy(1.5)).isTrue();

        var delay = new Target(Figure.MEDIAN, "ours", 2, "peer");
        assertThat(delay.measure(results)).hasValue(3);
        assertThat(delay.isHeldBy(3)).isFalse();
    }

    @Test
    void aFailedContenderIsShownAndLeavesItsTargetsUnjudged() {
        results.get(2).fail("out of order");
        var outcome = new Outcome(Row.of("row", "Row", Figure.RATE).target("ours", 1, "peer"), results);

        assertThat(outcome.verdicts()).isEmpty();
        assertThat(Tables.figures(outcome)).contains("peer-b FAILED: out of order");
    }

    @Test
    void theTableAndTheChartShowTheRatio() throws Exception {
        var outcomes = List.of(new Outcome(Row.of("row", "Row", Figure.RATE).target("ours", 2, "peer"), results));

        assertThat(Tables.targets(outcomes)).containsPattern("ours / peer +\\| 1.5 +\\| at least 2 +\\| missed");
        var chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(Chart.draw(outcomes))));
        assertThat(chart.getDocumentElement().getTextContent()).contains("Row: ours against peer", "1.50");
    }

    @Test
    void everyTargetNamesOneEntryOfItsRowAndAPeerInIt() {
        for (Row row : Rows.all()) {
            List<String> labels = row.entries().stream().map(Entry::label).toList();
            assertThat(labels).doesNotHaveDuplicates();
            for (Target target : row.targets()) {
                assertThat(labels)
                        .filteredOn(label -> Entry.names(target.subject(), label))
                        .hasSize(1);
                assertThat(labels).anyMatch(label -> target.peer() == null || Entry.names(target.peer(), label));
                assertThat(row.figures()).contains(target.figure());
            }
        }
    }

    private static Result result(String label, double... rounds) {
        var result = new Result(label);
        for (double value : rounds) {
            result.add(Map.of(Figure.RATE, value, Figure.MEDIAN, value));
        }
        return result;
    }
}
