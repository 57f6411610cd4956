package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvContext;
import io.rds4j.transport.internal.buffer.Slab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One node's way to RDMA: its two threads, and the devices that its queue pairs share. Thread-safe, but each object
 * that it hands out is for one thread at a time. No call waits for a peer: each takes a {@code wake}, which the event
 * thread runs when it is worth polling the result, or later its queue pair.
 */
public final class Verbs {
    private static final System.Logger LOG = System.getLogger(Verbs.class.getName());

    final FailedPaths failedPaths = new FailedPaths();

    final PathOptions options;
    final LockedMemory lockedMemory;
    final Worker worker = new Worker();

    private final long maxLinks;
    private final AtomicLong links = new AtomicLong();
    private final EventThread events;
    private final Map<Long, Device> devices = new HashMap<>();
    private final Set<Slab> hookedSlabs = ConcurrentHashMap.newKeySet();
    private final Set<Device> closing = new HashSet<>();
    private final Set<String> explained = ConcurrentHashMap.newKeySet();
    private boolean closed;
    private volatile @Nullable Shortage shortage;

    private record Shortage(String reason, long atNanos) {}

    private Verbs(PathOptions options, long lockedBytes, long maxLinks) throws IOException {
        lockedMemory = new LockedMemory(RdmaSupport.lockedMemoryLimitBytes() - lockedBytes);
        this.options = options;
        this.maxLinks = maxLinks;
        try {
            events = new EventThread();
        } catch (IOException | OutOfMemoryError failure) {
            worker.stop();
            throw failure;
        }
    }

    /** Loads DiSNI, or names what is missing. See {@link RdmaSupport#check}. */
    public static Verbs open(PathOptions options, long lockedBytes) throws IOException {
        return open(options, lockedBytes, Long.MAX_VALUE);
    }

    /** A set-up fails if it would make more than {@code maxLinks} queue pairs exist at once. */
    static Verbs open(PathOptions options, long lockedBytes, long maxLinks) throws IOException {
        RdmaSupport.check(lockedBytes);
        try {
            NativeLibrary.load();
            CmId.load();
            return new Verbs(options, lockedBytes, maxLinks);
        } catch (LinkageError | RuntimeException | OutOfMemoryError failure) {
            throw new IOException("DiSNI or libdisni.so cannot be loaded: " + failure, failure);
        }
    }

    /** What the device that has {@code address} can give of {@code wanted}. The wildcard has no device to ask. */
    public Shape fit(InetAddress address, Shape wanted) throws IOException {
        if (address.isAnyLocalAddress()) {
            return wanted;
        }
        CmId id = CmId.bind(this, new InetSocketAddress(address, 0));
        try {
            return id.capabilities().fit(wanted);
        } finally {
            id.close();
        }
    }

    /** Listens on {@code local}, which may have the wildcard address or port 0. */
    public CmListener listen(InetSocketAddress local, Runnable wake) throws IOException {
        return new CmListener(CmId.bind(this, local), wake);
    }

    /** Begins to connect, with at most 56 bytes of private data. */
    public Connecting connect(
            InetAddress source, InetSocketAddress destination, Shape shape, byte[] privateData, Runnable wake)
            throws IOException {
        CmId.requireIpv4(destination.getAddress());
        return Connecting.dial(
                CmId.bind(this, new InetSocketAddress(source, 0)), destination, shape, privateData, wake);
    }

    /** Waits until the links are taken apart, and ends both threads. Comes when the engine has stopped. */
    public void close() {
        worker.stop();
        synchronized (this) {
            if (!closed) {
                closed = true;
                events.stop();
            }
        }
    }

    synchronized EventThread.Watch watch(int fd, Runnable wake) throws IOException {
        if (closed) {
            throw new IOException("the node is closed");
        }
        return events.watch(fd, wake);
    }

    /** Counts a link against the limit, until {@link #uncountLink}. */
    void countLink() throws IOException {
        if (links.incrementAndGet() > maxLinks) {
            uncountLink();
            throw new IOException("all memory for RDMA links is in use (limit " + maxLinks
                    + "): raise the locked-memory limit (`ulimit -l`) and -XX:MaxDirectMemorySize");
        }
    }

    void uncountLink() {
        links.decrementAndGet();
    }

    /** The context is valid only while an id refers to it, so {@link #release} must come before the id's close. */
    synchronized Device acquire(IbvContext context) throws IOException {
        Device device = devices.get(Natives.handle(context));
        if (device == null) {
            device = new Device(this, context);
            devices.put(Natives.handle(context), device);
        }
        device.users++;
        return device;
    }

    /** Keeps an acquired device, which has the address {@code local}, open until one more {@link #release}. */
    synchronized void retain(Device device, InetAddress local) throws IOException {
        if (device.anchor == null) {
            device.anchor = CmId.bind(this, new InetSocketAddress(local, 0));
        }
        device.users++;
    }

    /** The last user unpins every slab, which takes too long for a lock that the engine needs. */
    void release(Device device) {
        synchronized (this) {
            if (--device.users > 0) {
                return;
            }
            devices.values().remove(device);
            closing.add(device);
        }
        device.close();
        synchronized (this) {
            closing.remove(device);
        }
    }

    /** A slab outlives many links, so it gets one hook for the node and not one for each registration. */
    void deregisterBeforeFree(Slab slab) {
        if (hookedSlabs.add(slab)) {
            slab.beforeFree(() -> forget(slab));
        }
    }

    /** Tells the operator, once for each device, what is done another way there. */
    void explainOnce(Capabilities device, Shape fitted) {
        if (explained.add(device.name())) {
            worker.execute(() -> device.shortfalls(fitted)
                    .forEach(line -> LOG.log(System.Logger.Level.INFO, "RDMA device " + device.name() + ": " + line)));
        }
    }

    void noteShortage(String reason) {
        shortage = new Shortage(reason, System.nanoTime());
    }

    /** Throws if a registration has failed within the last {@code period}. */
    void checkNoShortageWithin(Duration period) throws IOException {
        Shortage last = shortage;
        if (last != null && System.nanoTime() - last.atNanos() < period.toNanos()) {
            throw new IOException(last.reason());
        }
    }

    private synchronized void forget(Slab slab) {
        hookedSlabs.remove(slab);
        devices.values().forEach(device -> device.forget(slab));
        closing.forEach(device -> device.forget(slab));
    }
}
