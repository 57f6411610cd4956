package io.rds4j.benchmarks;

import java.util.List;

/** Rows that are picked by one name, and published under one heading. */
record Group(String name, String title, List<Row> rows) {
    Group(String name, String title, Row... rows) {
        this(name, title, List.of(rows));
    }
}
