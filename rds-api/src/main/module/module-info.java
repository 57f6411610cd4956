/**
 * Added to the jar when it is packaged. The modules below this one are automatic, so that they can read Agrona under
 * either of its names, and DiSNI wherever it is. They cannot say what they need, so this does.
 */
module io.rds4j {
    requires io.rds4j.cong;
    requires io.rds4j.stats;
    requires io.rds4j.transport;
    requires jdk.unsupported;
    requires org.jctools.core.jdk11;
    requires static java.management;
    requires static jdk.management;
    requires static micrometer.core;
    requires static org.jspecify;

    exports io.rds4j;
}
