package io.rds4j.internal;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.transport.internal.socket.Loan;
import java.io.IOException;

/** The transport's loan, as the API's datagram. */
public final class LentDatagram extends Loan implements Datagram {
    private final DatagramHandler handler;

    public LentDatagram(DatagramHandler handler) {
        this.handler = handler;
    }

    @Override
    protected void use() throws IOException {
        handler.onDatagram(this);
    }
}
