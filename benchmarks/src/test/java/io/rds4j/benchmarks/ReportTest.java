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
        assertThat(outcome(1).judge(rate).orElseThrow().measured()).isEqualTo(1.5);
        assertThat(rate.isHeldBy(1.5)).isTrue();

        var delay = new Target(Figure.MEDIAN, "ours", 2, "peer");
        assertThat(outcome(1).judge(delay).orElseThrow().measured()).isEqualTo(3);
        assertThat(delay.isHeldBy(3)).isFalse();
    }

    @Test
    void aFailedContenderIsShownAndLeavesItsTargetsUnjudged() {
        results.get(2).fail("out of order");
        var outcome = outcome(1);

        assertThat(outcome.verdicts()).isEmpty();
        assertThat(Tables.figures(outcome)).contains("peer-b FAILED: out of order");
    }

    @Test
    void theTableAndTheChartShowTheRatio() throws Exception {
        var outcomes = List.of(outcome(2));

        assertThat(Tables.targets(outcomes))
                .containsPattern("ours / peer +\\| 6 +\\| 4 +\\| 1.5 +\\| at least 2 +\\| missed");
        var chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(Chart.draw(outcomes))));
        assertThat(chart.getDocumentElement().getTextContent()).contains("row, M/s: ours against peer", "1.50");
    }

    @Test
    void everyTargetNamesOneEntryOfItsRowAndAPeerInIt() {
        for (Row row : Rows.all()) {
            List<String> labels = row.entries.stream().map(Entry::label).toList();
            assertThat(labels).doesNotHaveDuplicates();
            for (Target target : row.targets) {
                assertThat(labels)
                        .filteredOn(label -> Entry.names(target.subject(), label))
                        .hasSize(1);
                assertThat(labels).anyMatch(label -> target.peer() == null || Entry.names(target.peer(), label));
                assertThat(row.figures).contains(target.figure());
            }
        }
    }

    @Test
    void anotherBuildGetsAColumnAndNoSayInTheVerdict() {
        var row = new Row("row", "Row", Figure.RATE).target("rds-a", 2, "rds-b");
        var outcome = new Outcome(
                row,
                "",
                List.of(result("rds-a", 6), result("old:rds-a", 1), result("rds-b", 2), result("old:rds-b", 4)));

        assertThat(Tables.targets(List.of(outcome)))
                .containsPattern("verdict \\| old ")
                .containsPattern("\\| held +\\| 0.25 ");
    }

    private Outcome outcome(double target) {
        return new Outcome(new Row("row", "Row", Figure.RATE).target("ours", target, "peer"), "", results);
    }

    static Result result(String label, double... rounds) {
        var result = new Result(label);
        for (double value : rounds) {
            result.add(Map.of(Figure.RATE, value, Figure.MEDIAN, value));
        }
        return result;
    }
}
