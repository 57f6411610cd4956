package io.rds4j.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.internal.logging.InternalLoggerFactory;
import io.netty.util.internal.logging.JdkLoggerFactory;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.LogCapture;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Gives each test an event loop, and fails the test if Netty's leak detector, at paranoid, then finds anything. */
final class Loops implements BeforeEachCallback, AfterEachCallback {
    static final InetSocketAddress ANY_LOOPBACK_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    /** Held, since a logger that is collected forgets its settings. */
    private static final Logger LEAK_LOG = Logger.getLogger(ResourceLeakDetector.class.getName());

    static {
        LEAK_LOG.setUseParentHandlers(false); // The canary is no news, and a real leak is in the test's failure.
        InternalLoggerFactory.setDefaultFactory(JdkLoggerFactory.INSTANCE);
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
    }

    private EventLoopGroup group;
    private LogCapture leaks;

    /** One thread runs all of a test's channels, so one that blocked would stop the others. */
    EventLoopGroup group() {
        return group;
    }

    Bootstrap bootstrap(Class<? extends DatagramChannel> type) {
        return new Bootstrap().group(group).channel(type);
    }

    static DatagramChannel bind(Bootstrap bootstrap) {
        return (DatagramChannel)
                bootstrap.bind(ANY_LOOPBACK_PORT).syncUninterruptibly().channel();
    }

    static DatagramPacket packet(String text, InetSocketAddress to) {
        return new DatagramPacket(Unpooled.copiedBuffer(text, UTF_8), to);
    }

    @SuppressWarnings("deprecation") // Netty 4.1 has no other.
    static EventLoopGroup newGroup() {
        return new NioEventLoopGroup(1);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        leaks = LogCapture.of(LEAK_LOG.getName());
        group = newGroup();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        try {
            group.shutdownGracefully(0, 60, SECONDS).syncUninterruptibly();
            // One leak on purpose shows that the detector is on, and that it has had its chance.
            String canary = UUID.randomUUID().toString();
            ByteBufAllocator.DEFAULT.directBuffer(1).touch(canary);
            Await.until("the leak detector to find the canary", () -> {
                System.gc();
                ByteBufAllocator.DEFAULT.directBuffer(1).release();
                return reports().stream().anyMatch(report -> report.contains(canary));
            });
            assertThat(reports()).allMatch(report -> report.contains(canary));
        } finally {
            leaks.close();
        }
    }

    private List<String> reports() {
        return leaks.records().stream().map(LogRecord::getMessage).toList();
    }
}
