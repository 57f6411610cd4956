package io.rds4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.DefaultChannelPipeline;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import io.rds4j.Undelivered;
import java.util.concurrent.TimeUnit;

/** Netty's pipeline, except that a report which no handler takes is logged instead of dropped. */
final class ReportingPipeline extends DefaultChannelPipeline {
    private static final InternalLogger LOG = InternalLoggerFactory.getInstance(RdsDatagramChannel.class);

    /** A backlog is reported datagram by datagram, and one line must stand for them all. */
    private static final long LOG_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1);

    private volatile long loggedNanos = System.nanoTime() - LOG_PERIOD_NANOS;

    ReportingPipeline(Channel channel) {
        super(channel);
    }

    /** Counts bytes that wait outside the outbound buffer towards the water marks, or takes them off again. */
    void addPendingBytes(long changeBytes) {
        if (changeBytes > 0) {
            incrementPendingOutboundBytes(changeBytes);
        } else {
            decrementPendingOutboundBytes(-changeBytes);
        }
    }

    void logUnhandled(Undelivered report) {
        long nowNanos = System.nanoTime();
        if (nowNanos - loggedNanos >= LOG_PERIOD_NANOS) {
            loggedNanos = nowNanos;
            LOG.warn(
                    "{} gave up on datagrams to {} ({}). Handle Undelivered in userEventTriggered to learn which",
                    channel(),
                    report.destination(),
                    report.reason());
        }
    }

    @Override
    protected void onUnhandledInboundUserEventTriggered(Object event) {
        if (event instanceof Undelivered report) {
            logUnhandled(report);
        } else {
            super.onUnhandledInboundUserEventTriggered(event);
        }
    }
}
