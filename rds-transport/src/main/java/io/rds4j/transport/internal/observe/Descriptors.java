package io.rds4j.transport.internal.observe;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;

/**
 * Logging, time zones and JMX read files when they are first used. If the process is out of descriptors just then, they
 * stay broken for the whole application, so whoever may be their first user asks here.
 */
final class Descriptors {
    private Descriptors() {}

    static boolean areExhausted() {
        File anyFile = new File(System.getProperty("java.home", ""), "lib/tzdb.dat");
        try {
            new FileInputStream(anyFile).close();
            return false;
        } catch (IOException failure) {
            return anyFile.canRead();
        }
    }
}
