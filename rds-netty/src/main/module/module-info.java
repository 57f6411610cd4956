/** Added when the jar is packaged, as that of io.rds4j is. */
module io.rds4j.netty {
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;
    requires transitive io.rds4j;
    requires static org.jspecify;

    exports io.rds4j.netty;
}
