package io.rds4j.benchmarks.contender;

import org.zeromq.SocketType;
import org.zeromq.ZMQ;

/** JeroMQ over TCP: PUSH and PULL for a stream, two DEALERs for round trips. */
final class JeroMqEndpoint implements Endpoint {
    private static final int HIGH_WATER_BYTES = 4 << 20;

    private final ZMQ.Socket out;
    private final ZMQ.Socket in;
    private final byte[] inbox;
    private final boolean dials;

    JeroMqEndpoint(Shape shape, boolean sender) {
        ZMQ.Context context = ZMQ.context(1);
        boolean duplex = shape.has(Shape.Trait.ROUND_TRIPS);
        in = context.socket(duplex ? SocketType.DEALER : SocketType.PULL);
        out = duplex ? in : context.socket(SocketType.PUSH);
        in.setHWM(HIGH_WATER_BYTES / shape.bytes());
        out.setHWM(HIGH_WATER_BYTES / shape.bytes());
        in.bind("tcp://127.0.0.1:*");
        inbox = new byte[shape.bytes()];
        dials = sender || !duplex;
    }

    @Override
    public String address() {
        return in.getLastEndpoint();
    }

    @Override
    public void connect(String peerAddress) {
        if (dials) {
            out.connect(peerAddress);
        }
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        return () -> out.send(payload.clone()); // JeroMQ keeps the array that it is given.
    }

    @Override
    public void receive(int route, Sink sink) {
        sink.accept(inbox, in.recv(inbox, 0, inbox.length, 0));
    }
}
