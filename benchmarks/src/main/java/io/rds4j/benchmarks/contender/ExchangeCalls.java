package io.rds4j.benchmarks.contender;

import io.rds4j.RdsExchange;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** {@link RdsExchange} with a direct executor. */
final class ExchangeCalls implements CallEndpoint {
    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    /** What is dropped without a close is closed when it is collected. */
    private final List<RdsExchange> open = new ArrayList<>();

    @Override
    public int serve() throws IOException {
        var socket = new RdsSocket(0, Endpoint.LOOPBACK);
        over(socket).onRequest(Runnable::run, (request, sender) -> request);
        return socket.getLocalPort();
    }

    @Override
    public Client connect(int port) throws IOException {
        RdsExchange exchange = over(new RdsSocket(0, Endpoint.LOOPBACK));
        var server = new InetSocketAddress(Endpoint.LOOPBACK, port);
        return request -> exchange.request(ByteBuffer.wrap(request), server, TIMEOUT);
    }

    private RdsExchange over(RdsSocket socket) throws IOException {
        RdsExchange exchange = RdsExchange.over(socket);
        open.add(exchange);
        return exchange;
    }
}
