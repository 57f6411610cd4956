package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.NativeMemory;
import java.io.IOException;
import java.nio.ByteBuffer;

/** What one connection holds on its device, made whole or not at all. */
final class Queues {
    /** No device tells how much it sends inline, so these are tried in turn. Each request is as large as the one found. */
    private static final int[] INLINE_BYTES = {256, 128, 96, 64, 0};

    /** More would only make every request larger. */
    private static final int MAX_GATHER_ENTRIES = 32;

    final Device device;
    final Shape shape;
    final IbvQP queuePair;
    final CompletionQueue sendCompletions;
    final CompletionQueue receiveCompletions;
    final RequestChain chain;
    final FrameSender frames;
    final Operations operations;
    final ReceiveBuffers receives;
    final int gatherEntries;

    /** Whether the send queue has room to bind a memory window before each frame. */
    final boolean bindsWindows;

    /** Whether the peer must retry when our adapter is not ready, as it also says while it faults a page in. */
    final boolean peerRetries;

    private final Cleanup cleanup = new Cleanup();
    private final Cleanup handles = new Cleanup();
    private final Cleanup hardware = new Cleanup();
    private final IbvCompChannel channel;
    private final EventThread.Watch watch;
    private boolean armed;

    /** Makes the queue pair of {@code id}, and posts all its receives. */
    Queues(CmId id, Shape wanted, Runnable wake) throws IOException {
        boolean complete = false;
        try {
            id.verbs.countLink();
            handles.add(id.verbs::uncountLink);
            IbvContext context = id.context();
            Device acquired = id.verbs.acquire(context);
            cleanup.add(() -> id.verbs.release(acquired));
            device = acquired;
            Capabilities can = device.capabilities;
            shape = can.fit(wanted);
            id.verbs.explainOnce(can, shape);
            peerRetries = shape.retriesWhenNotReady() || can.pagesOnDemand();
            int frameRequests = shape.depth() + FrameSender.LONE_ACKS;
            int requests = frameRequests + shape.operationDepth();
            bindsWindows = can.windows() && !can.iWarp() && requests + shape.depth() <= can.queueDepth();
            int sendDepth = bindsWindows ? requests + shape.depth() : requests;

            int headersOffset = ReceiveBuffers.bytesFor(shape);
            NativeMemory allocated = NativeMemory.allocate(headersOffset + FrameSender.headerBytesFor(shape));
            cleanup.add(allocated::free);
            ByteBuffer memory = allocated.bytes();
            Registration region = device.register(memory, 0, memory.capacity(), 0);
            cleanup.add(region::close);

            channel = context.createCompChannel();
            cleanup.add(channel::destroyCompChannel);
            watch = id.verbs.watch(Natives.completionChannelFd(Natives.handle(channel)), wake);
            handles.add(watch::cancel);
            // An error flushes unsignalled requests too, so there is room for a completion of each.
            sendCompletions = new CompletionQueue(context, channel, sendDepth, false);
            cleanup.add(sendCompletions::close);
            // Soft-iWARP never wakes for a solicited frame, so on iWARP every frame does.
            receiveCompletions = new CompletionQueue(context, channel, shape.depth(), !can.iWarp());
            cleanup.add(receiveCompletions::close);

            IbvQPInitAttr attributes = new IbvQPInitAttr();
            attributes.setQp_type(IbvQP.IBV_QPT_RC);
            attributes.setSend_cq(sendCompletions.queue);
            attributes.setRecv_cq(receiveCompletions.queue);
            attributes.cap().setMax_send_wr(sendDepth);
            attributes.cap().setMax_recv_wr(shape.depth());
            queuePair = create(id, device, attributes);
            hardware.add(id.id::destroyQP);

            SafeBuffer buffer = new SafeBuffer(memory);
            gatherEntries = attributes.cap().getMax_send_sge();
            int inlineBytes = attributes.cap().getMax_inline_data();
            int entries = frameRequests * Capabilities.FRAME_GATHER_ENTRIES + shape.operationDepth() * gatherEntries;
            chain = new RequestChain(Natives.handle(queuePair), sendDepth, entries);
            cleanup.add(chain::close);
            operations = new Operations(chain, shape.operationDepth());
            frames = new FrameSender(
                    chain, device, shape, inlineBytes, new FrameSender.Headers(buffer, region, headersOffset));
            receives = new ReceiveBuffers(queuePair, shape, region, buffer);
            cleanup.add(receives::close);
            receives.post(shape.depth());
            complete = true;
        } catch (OutOfMemoryError noDirectMemory) {
            throw new IOException("no memory for an RDMA link: " + noDirectMemory.getMessage(), noDirectMemory);
        } finally {
            if (!complete) {
                close();
            }
        }
    }

    /** Asks for a wake-up, unless the last request for one still stands. */
    void arm() throws IOException {
        if (watch.takeFired()) {
            while (channel.getCqEvent(sendCompletions.queue, 0)) {
                armed = false;
            }
        }
        if (!armed) {
            sendCompletions.requestEvent();
            receiveCompletions.requestEvent();
            armed = true;
        }
    }

    /** Ends the wake-ups, and makes room for the link that replaces this one. */
    void abandon() {
        handles.run();
    }

    /** Destroys the queue pair. From then on the adapter touches none of the memory that was posted to it. */
    void stop() {
        hardware.run();
    }

    /** The queue pair is destroyed before any memory is let go. */
    void close() {
        abandon();
        stop();
        cleanup.run();
    }

    /** A device may refuse its own limits in combination. The sizes that it takes are left in {@code attributes}. */
    private static IbvQP create(CmId id, Device device, IbvQPInitAttr attributes) throws IOException {
        int most = Math.min(MAX_GATHER_ENTRIES, device.capabilities.gatherEntries());
        int least = Capabilities.FRAME_GATHER_ENTRIES;
        for (int entries = most; ; entries = Math.max(least, entries / 2)) {
            for (int inlineBytes : INLINE_BYTES) {
                attributes.cap().setMax_inline_data(entries << Natives.GATHER_ENTRIES_SHIFT | inlineBytes);
                try {
                    IbvQP queuePair = id.id.createQP(device.domain(), attributes);
                    attributes.cap().setMax_send_sge(entries);
                    attributes.cap().setMax_inline_data(inlineBytes);
                    return queuePair;
                } catch (IOException refusal) {
                    if (entries == least && inlineBytes == 0) {
                        throw refusal;
                    }
                }
            }
        }
    }
}
