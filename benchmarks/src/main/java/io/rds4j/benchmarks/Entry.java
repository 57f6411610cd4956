package io.rds4j.benchmarks;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.contender.Shape;
import io.rds4j.benchmarks.workload.Scenario;

/** One line of a row: what one pair of JVMs does. */
record Entry(String label, Contender contender, Shape shape, Scenario scenario) {
    /** Whether the name is the label or its first words: "aeron-udp" names "aeron-udp-shared". */
    static boolean names(String name, String label) {
        return label.equals(name) || label.startsWith(name + "-");
    }
}
