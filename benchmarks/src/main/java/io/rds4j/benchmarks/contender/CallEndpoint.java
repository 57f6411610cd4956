package io.rds4j.benchmarks.contender;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** One end of a request-and-reply library. The server answers with the request's bytes, on the thread that read them. */
public interface CallEndpoint {
    /** Starts the server, and returns its port. */
    int serve() throws IOException;

    Client connect(int port) throws IOException;

    /** Any thread may call, also the one that completes a future. The array is lent until its future is done. */
    interface Client {
        CompletableFuture<ByteBuffer> call(byte[] request);
    }
}
