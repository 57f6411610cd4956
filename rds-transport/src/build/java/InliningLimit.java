import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * A step of the build that makes HotSpot compile the engine in small parts. Left alone it copies each busy method into
 * every caller, which takes three times as long, and a JVM is slow until it is done.
 *
 * <p>A library has no flag or annotation to forbid that. But HotSpot never inlines a method of over 325 bytes, so this
 * lengthens methods with code that cannot be reached, except the shortest and those marked {@code PerDatagram}. Nothing
 * else changes, and the classes work without it.
 */
public final class InliningLimit extends ClassVisitor {
    /** A lower limit slows a round trip, and a higher one the warm-up. */
    private static final int MIN_BYTES = 50;

    /** The default of {@code -XX:FreqInlineSize}. */
    private static final int MAX_INLINED_BYTES = 325;

    private InliningLimit(ClassWriter writer) {
        super(Opcodes.ASM9, writer);
    }

    /** Rewrites the class files in each of the given folders, and below them. */
    public static void main(String[] folders) throws IOException {
        for (String folder : folders) {
            for (Path file : classFilesIn(Path.of(folder))) {
                ClassWriter writer = new ClassWriter(0);
                new ClassReader(Files.readAllBytes(file)).accept(new InliningLimit(writer), 0);
                Files.write(file, writer.toByteArray());
            }
        }
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor method = super.visitMethod(access, name, descriptor, signature, thrown);
        return name.startsWith("<") ? method : new Lengthener(method);
    }

    private static List<Path> classFilesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(".class")).toList();
        }
    }

    private static final class Lengthener extends MethodVisitor {
        private boolean exempt;

        Lengthener(MethodVisitor method) {
            super(Opcodes.ASM9, method);
        }

        @Override
        public AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
            exempt |= descriptor.endsWith("/PerDatagram;");
            return super.visitAnnotation(descriptor, visible);
        }

        @Override
        public void visitMaxs(int maxStack, int maxLocals) {
            Label end = new Label();
            visitLabel(end);
            if (!exempt && end.getOffset() >= MIN_BYTES && end.getOffset() <= MAX_INLINED_BYTES) {
                visitFrame(Opcodes.F_FULL, 0, null, 1, new Object[] {"java/lang/Throwable"});
                for (int bytes = end.getOffset(); bytes < MAX_INLINED_BYTES; bytes++) {
                    visitInsn(Opcodes.NOP);
                }
                visitInsn(Opcodes.ATHROW);
            }
            super.visitMaxs(Math.max(1, maxStack), maxLocals);
        }
    }
}
