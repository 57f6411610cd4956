package io.rds4j;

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
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("fixtures"))
            .importPackages("io.rds4j");

    @ParameterizedTest
    @CsvSource({
        "wire, ''",
        "buffer, ''",
        "core, wire buffer queue",
        "ring, wire buffer core",
        "fabric, wire buffer ring",
    })
    void aLayerTouchesOnlyThoseBelowIt(String layer, String below) {
        String[] allowed = Arrays.stream((layer + " " + below).strip().split(" "))
                .map(name -> TRANSPORT + name + "..")
                .toArray(String[]::new);

        noClasses()
                .that()
                .resideInAPackage(TRANSPORT + layer + "..")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAPackage(TRANSPORT + ".")
                        .and(JavaClass.Predicates.resideOutsideOfPackages(allowed)))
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
        noClasses()
                .that()
                .resideInAnyPackage(PURE)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.nio\\.(channels|file)\\..*|java\\.io\\.(File|PrintStream).*|java\\.net\\.(Server|Datagram)?Socket"
                                + "|java\\.util\\.Timer|java\\.util\\.concurrent\\.(.*Executor.*|CompletableFuture|ForkJoin.*)"
                                + "|java\\.lang\\.(Runtime|Process.*)")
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
