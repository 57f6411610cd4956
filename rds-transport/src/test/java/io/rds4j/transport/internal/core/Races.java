package io.rds4j.transport.internal.core;

import java.lang.instrument.Instrumentation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.Lincheck;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuarantee;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Validate;

/** Explores the interleavings of a few threads with Lincheck, which takes memory to be sequentially consistent. */
public final class Races {
    private static final int INTERLEAVINGS = Integer.getInteger("races.interleavings", 200);

    static {
        // Lincheck reads all that a scenario can reach, which for an engine includes lambdas and records of the JDK's.
        System.setProperty("lincheck.logLevel", "ERROR");
        Module base = Object.class.getModule();
        Map<String, Set<Module>> opens = new HashMap<>();
        base.getPackages().forEach(name -> opens.put(name, Set.of(Races.class.getModule())));
        instrumentation().redefineModule(base, Set.of(), Map.of(), opens, Set.of(), Map.of());
    }

    private Races() {}

    /** Runs {@code scenario} once for each interleaving, and fails with the trace of the first that throws. */
    public static void explore(Runnable scenario) {
        Lincheck.runConcurrentTest(INTERLEAVINGS, scenario);
    }

    /**
     * For a scenario that needs an engine. Each interleaving has a new instance, whose methods {@code engineThread} and
     * {@code userThread} race, and whose {@link Validate} method judges. Lincheck cannot follow memory outside the heap,
     * so each use of that counts as no step at all.
     */
    static void explore(Class<?> scenario) throws NoSuchMethodException {
        List<List<Actor>> threads = List.of(
                List.of(new Actor(scenario.getMethod("engineThread"), List.of())),
                List.of(new Actor(scenario.getMethod("userThread"), List.of())));
        ManagedStrategyGuarantee offHeap = ManagedStrategyGuaranteeKt.forClasses((String name) ->
                        name.startsWith("org.agrona.") || name.endsWith(".BufferPool") || name.endsWith(".SafeBuffer"))
                .allMethods()
                .ignore();
        new ModelCheckingOptions()
                .iterations(0)
                .invocationsPerIteration(INTERLEAVINGS)
                .minimizeFailedScenario(false)
                .addGuarantee(offHeap)
                .addCustomScenario(new ExecutionScenario(List.of(), threads, List.of(), null))
                .check(scenario);
    }

    /** Runs {@code other} on a new thread and {@code own} on this one, and waits for both. */
    public static void race(Runnable own, Runnable other) {
        Thread thread = new Thread(other);
        thread.start();
        own.run();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Far less code than AssertJ for Lincheck to instrument and to step through. */
    public static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    /** From Lincheck's own agent. By reflection, as its class names annotations that javac would miss. */
    private static Instrumentation instrumentation() {
        try {
            return (Instrumentation) Class.forName("net.bytebuddy.agent.ByteBuddyAgent")
                    .getMethod("install")
                    .invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Lincheck no longer brings Byte Buddy's agent", e);
        }
    }
}
