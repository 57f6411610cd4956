/** Added when the jar is packaged, since only then does it hold the whole library. */
module io.rds4j {
    requires jdk.unsupported;
    requires org.jctools.core.jdk11;
    requires static disni;
    requires static java.management;
    requires static jdk.management;
    requires static micrometer.core;
    requires static org.bouncycastle.pkix;
    requires static org.bouncycastle.provider;
    requires static org.jspecify;

    exports io.rds4j;

    // JMX calls the node's bean from a module that has no name.
    opens io.rds4j.stats.internal;
}
