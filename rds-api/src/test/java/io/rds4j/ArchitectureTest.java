package io.rds4j;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the layers, and keeps I/O, threads and clocks out of what the simulation runs. */
class ArchitectureTest {
    private static final String TRANSPORT = "io.rds4j.transport.internal.";
    private static final String[] PURE = {
        "io.rds4j.cong..",
        TRANSPORT + "wire..",
        TRANSPORT + "buffer..",
        TRANSPORT + "core..",
        TRANSPORT + "ring..",
        TRANSPORT + "remote..",
        TRANSPORT + "queue.."
    };
    private static final DescribedPredicate<JavaClass> IN_TRANSPORT =
            JavaClass.Predicates.resideInAPackage(TRANSPORT + ".");
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("fixtures"))
            .importPackages("io.rds4j");

    @ParameterizedTest
    @CsvSource({
        "wire, ''",
        "buffer, ''",
        "queue, wire buffer",
        "core, wire buffer queue",
        "ring, wire buffer core",
        "fabric, wire buffer ring",
        "remote, wire buffer queue core ring",
        "runtime, wire buffer queue core fabric",
        "security, wire buffer queue core fabric runtime",
        "dialect, wire buffer queue core ring fabric remote runtime security",
        "observe, wire buffer queue core runtime",
    })
    void aLayerTouchesOnlyThoseBelowIt(String layer, String below) {
        String[] allowed = Arrays.stream((layer + " " + below).strip().split(" "))
                .map(name -> TRANSPORT + name + "..")
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAPackage(TRANSPORT + layer + "..")
                .should()
                .dependOnClassesThat(IN_TRANSPORT.and(JavaClass.Predicates.resideOutsideOfPackages(allowed)))
                .check(PRODUCT);
    }

    @Test
    void everyPackageOfTheTransportIsALayerWithARule() {
        classes()
                .that(IN_TRANSPORT)
                .should()
                .haveNameMatching(TRANSPORT
                        + "(wire|buffer|queue|core|ring|fabric|remote|runtime|security|dialect|observe|socket)\\..*")
                .check(PRODUCT);
    }

    @Test
    void theRingKnowsOfTheCoreOnlyLinksFramesAndTimers() {
        noClasses()
                .that()
                .resideInAPackage(TRANSPORT + "ring")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(TRANSPORT + "core\\.(?!(Link|OutgoingFrame|Timers)(\\$|$)).*")
                .check(PRODUCT);
    }

    @Test
    void dialectsDoNotKnowEachOtherAndWhatTheyShareKnowsNeither() {
        slices().matching(TRANSPORT + "dialect.(*)..")
                .should()
                .notDependOnEachOther()
                .check(PRODUCT);
        noClasses()
                .that()
                .resideInAPackage(TRANSPORT + "dialect")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(TRANSPORT + "dialect.*..")
                .check(PRODUCT);
    }

    /** Besides them it sees only what is passed through them: settings going in, and snapshots and failures out. */
    @Test
    void theApiReachesANodeOnlyThroughTheSocketPackage() {
        String values = "core.Limits|core.TransportKind|dialect.Settings|fabric.DirectMemory|security.AllowList"
                + "|security.Security|queue.Failure";

        noClasses()
                .that(DescribedPredicate.not(IN_TRANSPORT))
                .should()
                .dependOnClassesThat()
                .haveNameMatching(TRANSPORT + "(?!(socket|observe)\\.|(" + values + ")(\\$|$)).*")
                .check(PRODUCT);
    }

    @Test
    void theCoreTakesNoLock() {
        noClasses()
                .that()
                .resideInAnyPackage(TRANSPORT + "core", TRANSPORT + "ring")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*\\.SpinLock|java\\.util\\.concurrent\\.locks\\..*")
                .check(PRODUCT);
    }

    @Test
    void onlyCallersAndObserversEnterTheEngine() {
        noClasses()
                .that()
                .resideOutsideOfPackages(TRANSPORT + "runtime", TRANSPORT + "socket", TRANSPORT + "observe")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(TRANSPORT + "runtime\\.(EngineRunner|CallerWait)")
                .check(PRODUCT);
    }

    /** The verbs fabric may not see the runtime, and blocks in native calls. */
    @Test
    void theTransportsThreadsAreMadeByTheRuntime() {
        noClasses()
                .that(IN_TRANSPORT)
                .and()
                .resideOutsideOfPackages(TRANSPORT + "runtime", TRANSPORT + "fabric.verbs")
                .should()
                .callConstructorWhere(target(owner(assignableTo(Thread.class))))
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Executors.class, ThreadPoolExecutor.class)
                .check(PRODUCT);
    }

    @Test
    void fabricsDoNotKnowEachOther() {
        slices().matching(TRANSPORT + "fabric.(*)..")
                .should()
                .notDependOnEachOther()
                .check(PRODUCT);
    }

    @Test
    void theCoreOpensNothingAndStartsNoThread() {
        String io = "java.nio.(channels|file)\\..*|java.io.(File|PrintStream).*|java.net.(Server|Datagram)?Socket";
        String threads = "java.util.Timer|java.util.concurrent.(.+Executor.*|Executor.+|CompletableFuture|ForkJoin.*)";
        String processes = "java.lang.(Runtime|Process.*)";

        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .and()
                .haveNameNotMatching(".*\\.NativeMemory.*") // It maps the files that a fabric has opened.
                .should()
                .dependOnClassesThat()
                .haveNameMatching(String.join("|", io, threads, processes))
                .check(PRODUCT);
    }

    @Test
    void onlyTheSpinLockKnowsOfThreads() {
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .and()
                .doNotHaveSimpleName("SpinLock")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, LockSupport.class)
                .check(PRODUCT);
    }

    @Test
    void theCoreReadsNoClockAndRollsNoDiceOfItsOwn() {
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(UUID.class, "randomUUID")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching("java\\.time\\.(Clock|Instant|.*Date.*)|java\\..*Random")
                .check(PRODUCT);
    }

    @Test
    void theApiShowsNoInternalType() {
        noMethods()
                .that()
                .arePublic()
                .and()
                .areDeclaredInClassesThat()
                .resideInAPackage("io.rds4j")
                .and()
                .areDeclaredInClassesThat()
                .haveModifier(JavaModifier.PUBLIC)
                .should()
                .haveRawReturnType(JavaClass.Predicates.resideInAPackage("..internal.."))
                .orShould()
                .haveRawParameterTypes(DescribedPredicate.<List<JavaClass>>describe(
                        "any internal one",
                        types -> types.stream()
                                .anyMatch(type -> type.getPackageName().contains(".internal"))))
                .check(PRODUCT);
    }
}
