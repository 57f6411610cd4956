package io.rds4j.benchmarks.contender;

import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.FrameDescriptor;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.BusySpinIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/** Aeron with an embedded driver: one in each JVM over UDP, and one for both over IPC. */
@SuppressWarnings("NullAway.Init") // The client and its streams are set once there is a driver to attach to.
final class AeronEndpoint implements Endpoint, FragmentHandler {
    /** At its default of 1,408 Aeron is several times slower on loopback. */
    private static final int MTU_BYTES = 65_504;

    private static final int TERM_BYTES = 4 << 20;
    private static final int DUTY_CYCLE_BYTES = 64 << 10;
    private static final int POLL_LIMIT = 256;
    /** Nobody runs the agents between rounds, which must not look like a death. */
    private static final long PATIENCE_NANOS = TimeUnit.DAYS.toNanos(1);

    private final boolean sender;
    private final boolean ipc;
    private final boolean hostsDriver;
    private final String directory;
    private final IdleStrategy idle;
    private final DriverIdle driverIdle;
    private final @Nullable AgentInvoker driverInvoker;
    private final byte[] inbox;
    private Aeron aeron;
    private Subscription subscription;
    private ExclusivePublication publication;
    private Image image;
    private Sink sink = (payload, length) -> {};
    private int assembledBytes;
    private int bytesSinceDutyCycle;

    AeronEndpoint(Shape shape, boolean sender, boolean ipc, boolean invoker, Path scratch) {
        this.sender = sender;
        this.ipc = ipc;
        directory = scratch.resolve("aeron-" + UUID.randomUUID()).toString();
        inbox = new byte[shape.bytes()];
        boolean backsOff = shape.has(Shape.Trait.ROUND_TRIPS) && !shape.has(Shape.Trait.BUSY_POLL);
        // A caller that spins would starve a driver's thread on a small machine.
        boolean spins = shape.has(Shape.Trait.BUSY_POLL) && invoker;
        idle = spins ? new BusySpinIdleStrategy() : backsOff ? new BackoffIdleStrategy() : new YieldingIdleStrategy();
        driverIdle = new DriverIdle(backsOff ? new BackoffIdleStrategy() : new YieldingIdleStrategy());
        // IPC is fastest when the receiver invokes the driver, or the driver's thread is in the sender's JVM.
        hostsDriver = !ipc || sender != invoker;
        driverInvoker = hostsDriver ? launchDriver(invoker).sharedAgentInvoker() : null;
        if (hostsDriver) {
            attach(directory);
        }
    }

    private MediaDriver launchDriver(boolean invoker) {
        var context = new MediaDriver.Context()
                .threadingMode(invoker ? ThreadingMode.INVOKER : ThreadingMode.SHARED)
                .sharedIdleStrategy(driverIdle)
                .mtuLength(MTU_BYTES)
                .ipcMtuLength(MTU_BYTES)
                .publicationTermBufferLength(TERM_BYTES)
                .ipcTermBufferLength(TERM_BYTES)
                .termBufferSparseFile(false)
                .socketSndbufLength(TERM_BYTES)
                .socketRcvbufLength(TERM_BYTES)
                .initialWindowLength(TERM_BYTES / 2)
                .clientLivenessTimeoutNs(PATIENCE_NANOS)
                .imageLivenessTimeoutNs(PATIENCE_NANOS)
                .publicationConnectionTimeoutNs(PATIENCE_NANOS)
                .publicationUnblockTimeoutNs(2 * PATIENCE_NANOS)
                .aeronDirectoryName(directory);
        return MediaDriver.launch(context);
    }

    private void attach(String driverDirectory) {
        aeron = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(driverDirectory)
                .useConductorAgentInvoker(true)
                .driverAgentInvoker(driverInvoker));
        subscription = aeron.addSubscription(channel("127.0.0.1:0"), sender ? 1 : 2);
        await(() -> ipc || subscription.resolvedEndpoint() != null);
    }

    private String channel(String endpoint) {
        return ipc ? CommonContext.IPC_CHANNEL : "aeron:udp?endpoint=" + endpoint;
    }

    @Override
    public String address() {
        return ipc ? directory : subscription.resolvedEndpoint();
    }

    @Override
    public void connect(String peerAddress) {
        if (!hostsDriver) {
            attach(peerAddress);
        }
        publication = aeron.addExclusivePublication(channel(peerAddress), sender ? 2 : 1);
        await(() -> publication.isConnected() && subscription.isConnected());
        image = subscription.imageAtIndex(0);
        // The other end may still need our driver to answer, and over UDP asks again only every 100 ms.
        long settledNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(250);
        await(() -> System.nanoTime() - settledNanos > 0);
    }

    private void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            runDriver();
            aeron.conductorAgentInvoker().invoke();
            Thread.yield();
        }
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        var buffer = new UnsafeBuffer(payload);
        return () -> {
            for (long result; (result = publication.offer(buffer, 0, payload.length)) < 0; ) {
                if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                    throw new IOException("offer failed with " + result);
                }
                idle.idle(runDriver());
            }
            runDriverIfDue(payload.length);
        };
    }

    @Override
    public void flush() {
        if (!ipc) {
            runDriver();
        }
    }

    @Override
    public void receive(int route, Sink sink) {
        this.sink = sink;
        int work = image.poll(this, POLL_LIMIT);
        idle.idle(work > 0 ? work : runDriver());
        runDriverIfDue(work * inbox.length);
    }

    /** Reassembles straight into the array, which saves the copy that Aeron's own assembler makes. */
    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
        buffer.getBytes(offset, inbox, assembledBytes, length);
        assembledBytes += length;
        if ((header.flags() & FrameDescriptor.END_FRAG_FLAG) != 0) {
            sink.accept(inbox, assembledBytes);
            assembledBytes = 0;
        }
    }

    private void runDriverIfDue(int movedBytes) {
        bytesSinceDutyCycle += movedBytes;
        if (bytesSinceDutyCycle >= DUTY_CYCLE_BYTES) {
            runDriver();
        }
    }

    private int runDriver() {
        bytesSinceDutyCycle = 0;
        return driverInvoker == null ? 0 : driverInvoker.invoke();
    }

    @Override
    public void setInRound(boolean inRound) {
        driverIdle.resting = !inRound;
        LockSupport.unpark(driverIdle.thread);
    }

    /** Lets a SHARED driver's thread sleep while other contenders are measured. */
    private static final class DriverIdle implements IdleStrategy {
        private static final long REST_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

        private final IdleStrategy inRound;
        private volatile boolean resting;
        private volatile @Nullable Thread thread;

        DriverIdle(IdleStrategy inRound) {
            this.inRound = inRound;
        }

        @Override
        public void idle(int workCount) {
            if (workCount > 0) {
                reset();
            } else {
                idle();
            }
        }

        @Override
        public void idle() {
            if (resting) {
                thread = Thread.currentThread();
                LockSupport.parkNanos(REST_NANOS);
            } else {
                inRound.idle();
            }
        }

        @Override
        public void reset() {
            inRound.reset();
        }
    }
}
