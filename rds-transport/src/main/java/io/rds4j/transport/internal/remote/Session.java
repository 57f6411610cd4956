package io.rds4j.transport.internal.remote;

import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.ring.Adapter;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** Remote memory on one link: our requests and our replies, which take turns. */
final class Session implements Sideband {
    private final Staging staging;
    private final Requester requester;
    private final Responder responder;
    private final int maxPieceBytes;
    private boolean repliesFirst;

    Session(Memory memory, Connection connection, int maxPieceBytes, @Nullable Adapter adapter) {
        this.maxPieceBytes = maxPieceBytes;
        staging = new Staging(memory, connection::requestTransmit);
        requester = new Requester(memory, connection, staging, maxPieceBytes, adapter);
        responder = new Responder(memory, connection, staging, adapter);
    }

    Requester requester() {
        return requester;
    }

    @Override
    public boolean hasOutgoing() {
        return responder.hasOutgoing() || requester.hasOutgoing();
    }

    @Override
    public boolean next(OutgoingFrame frame) {
        boolean replied = repliesFirst && responder.next(frame);
        if (!replied && requester.next(frame)) {
            repliesFirst = true;
            return true;
        }
        replied = replied || responder.next(frame);
        repliesFirst &= !replied;
        return replied;
    }

    @Override
    public void onFrame(DirectBuffer payload, int offset, int length) throws ProtocolException {
        Frames.require(length >= Frames.PREFIX_BYTES, "a memory frame that is too short");
        int type = Frames.type(payload, offset);
        switch (type) {
            case Frames.READ, Frames.WRITE, Frames.ADD, Frames.SWAP ->
                responder.onRequest(
                        Request.decode(type, payload, offset, length, maxPieceBytes), payload, offset + Request.BYTES);
            case Frames.REPLY ->
                requester.onReply(
                        Frames.number(payload, offset),
                        Status.decode(Frames.status(payload, offset)),
                        payload,
                        offset + Frames.PREFIX_BYTES,
                        length - Frames.PREFIX_BYTES);
            case Frames.RECALL -> requester.onRecall(Frames.number(payload, offset));
            case Frames.RELEASE -> responder.onRelease(Frames.number(payload, offset));
            default -> throw new ProtocolException("the peer sent a memory frame of unknown type " + type);
        }
    }

    @Override
    public void onLinkLost(String reason) {
        staging.close();
        responder.close();
        requester.close(reason);
    }
}
