package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Set;
import org.agrona.BufferUtil;

/** What one connection holds on its device, made whole or not at all. */
final class Queues {
    final Device device;
    final IbvQP queuePair;
    final CompletionQueue sendCompletions;
    final CompletionQueue receiveCompletions;
    final FrameSender frames;
    final ReceiveBuffers receives;

    private final Cleanup cleanup = new Cleanup();
    private final Cleanup handles = new Cleanup();
    private final Cleanup hardware = new Cleanup();
    private final IbvCompChannel channel;
    private final EventThread.Watch watch;
    private boolean armed;

    /** Makes the queue pair of {@code id}, and posts all its receives. */
    Queues(CmId id, Shape shape, Runnable wake) throws IOException {
        boolean complete = false;
        try {
            id.verbs.countLink();
            handles.add(id.verbs::uncountLink);
            IbvContext context = id.context();
            Device acquired = id.verbs.acquire(context);
            cleanup.add(() -> id.verbs.release(acquired));
            device = acquired;

            int headerBytes = shape.depth() * Header.BYTES;
            ByteBuffer memory = ByteBuffer.allocateDirect(ReceiveBuffers.bytesFor(shape) + headerBytes);
            cleanup.add(() -> BufferUtil.free(memory));
            Registration region = device.register(memory, 0, memory.capacity(), Set.of());
            cleanup.add(region::close);

            channel = context.createCompChannel();
            cleanup.add(channel::destroyCompChannel);
            watch = id.verbs.watch(Natives.completionChannelFd(Natives.handle(channel)), wake);
            handles.add(watch::cancel);
            // An error flushes unsignalled requests too, so there is room for a completion of each.
            int sendDepth = shape.depth() + shape.operationDepth();
            sendCompletions = new CompletionQueue(context, channel, sendDepth, false);
            cleanup.add(sendCompletions::close);
            receiveCompletions = new CompletionQueue(context, channel, shape.depth(), true);
            cleanup.add(receiveCompletions::close);

            IbvQPInitAttr attributes = new IbvQPInitAttr();
            attributes.setQp_type(IbvQP.IBV_QPT_RC);
            attributes.setSend_cq(sendCompletions.queue);
            attributes.setRecv_cq(receiveCompletions.queue);
            attributes.cap().setMax_send_wr(sendDepth);
            attributes.cap().setMax_recv_wr(shape.depth());
            queuePair = id.id.createQP(device.domain(), attributes);
            hardware.add(id.id::destroyQP);

            SafeBuffer buffer = new SafeBuffer(memory);
            frames = new FrameSender(queuePair, device, shape, region, buffer, memory.capacity() - headerBytes);
            cleanup.add(frames::close);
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
}
