package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import org.jspecify.annotations.Nullable;

/** The worst that a subject's median may be: as a multiple of the best entry that the peer names, or else as it is. */
record Target(
        Figure figure,
        String subject,
        double bound,
        @Nullable String peer) {
    boolean isHeldBy(double measured) {
        return figure.moreIsBetter() ? measured >= bound : measured <= bound;
    }

    /** The same comparison, with another build wherever this one is named. */
    Target forBuild(String build) {
        String prefix = build + Build.SEPARATOR;
        return new Target(
                figure, prefix + subject, bound, peer != null && peer.startsWith("rds") ? prefix + peer : peer);
    }
}
