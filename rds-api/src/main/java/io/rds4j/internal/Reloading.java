package io.rds4j.internal;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The last good thing that was made from some files, which may be replaced at any moment. Not thread-safe. */
final class Reloading<T> {
    private final List<TlsFile> files;
    private final Supplier<T> loader;
    private T inUse;
    private @Nullable T candidate;
    private boolean changed;
    private @Nullable String complaint;

    /** {@code loader} throws {@link IllegalArgumentException} for a bad file, and the first time so does this. */
    Reloading(List<TlsFile> files, Supplier<T> loader) {
        this.files = files;
        this.loader = loader;
        files.forEach(TlsFile::reread);
        inUse = loader.get();
    }

    T inUse() {
        return inUse;
    }

    /**
     * Looks at the files, and tells whether there is now something new in use. An objection is asked for again each
     * time, since it can pass: a certificate becomes valid.
     */
    boolean refresh(Function<T, @Nullable String> objections, List<String> warnings) {
        for (TlsFile file : files) {
            changed |= file.reread();
        }
        if (changed) {
            candidate = null;
            try {
                candidate = loader.get();
            } catch (IllegalArgumentException bad) {
                complain(String.valueOf(bad.getMessage()), warnings);
            }
            changed = false;
        }
        if (candidate == null) {
            return false;
        }
        String objection = objections.apply(candidate);
        if (objection != null) {
            complain(files.get(0) + " cannot be used (" + objection + "): replace it", warnings);
            return false;
        }
        inUse = candidate;
        candidate = null;
        complaint = null;
        return true;
    }

    private void complain(String problem, List<String> warnings) {
        if (!problem.equals(complaint)) {
            complaint = problem;
            warnings.add(problem + ". Until then, TLS keeps to what was loaded before");
        }
    }
}
