package io.rds4j.tools.internal;

import io.rds4j.stats.internal.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Lays out a table: numbers to the right, words to the left, and no cell empty, so that awk can count columns. */
final class TextTable {
    private TextTable() {}

    static List<String> lines(Table table) {
        List<List<String>> cells = new ArrayList<>();
        cells.add(table.columns());
        table.rows().forEach(row -> cells.add(row.stream().map(TextTable::spell).toList()));
        int[] widths = IntStream.range(0, table.columns().size())
                .map(column -> cells.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElse(0))
                .toArray();
        List<String> lines = new ArrayList<>();
        for (List<String> row : cells) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                String cell = row.get(column);
                String padding = " ".repeat(widths[column] - cell.length());
                boolean numeric = !table.rows().isEmpty() && table.rows().get(0).get(column) instanceof Number;
                line.append(numeric ? padding + cell : cell + padding).append("  ");
            }
            lines.add(Output.printable(line).stripTrailing());
        }
        if (table.rowsLeftOut() > 0) {
            lines.add("... and " + table.rowsLeftOut() + " more");
        }
        return lines;
    }

    private static String spell(Object cell) {
        if (cell instanceof Boolean flag) {
            return flag ? "yes" : "no";
        }
        return cell.toString().isEmpty() ? "-" : cell.toString();
    }
}
