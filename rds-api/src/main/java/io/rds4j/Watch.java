package io.rds4j;

/** What {@link RdsSocket#watch} returns. It ends when it or its socket is closed. */
public interface Watch extends AutoCloseable {
    /** Stops watching. An event that the listener is handling just now is the last. */
    @Override
    void close();
}
