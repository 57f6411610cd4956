package io.rds4j.transport.internal.sim;

import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Loads a second copy of the project, in which the protocol calls {@link Heap#allocate} wherever it may allocate. */
final class AllocationHooks extends ClassLoader {
    private static final Pattern PROTOCOL =
            Pattern.compile("io\\.rds4j\\.(cong|transport\\.internal\\.(core|queue|ring|remote|dialect|fabric))\\..*");

    /** The methods of collections that may allocate. They fail before they have changed anything. */
    private static final Pattern ALLOCATING = Pattern.compile("(java/util|org/agrona/collections)/.*\\."
            + "(add|addInt|addAll|put|putIfAbsent|computeIfAbsent|copyOf|iterator|stream|toList)");

    AllocationHooks() {
        super(AllocationHooks.class.getClassLoader());
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.rds4j.")) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] code = PROTOCOL.matcher(name).matches() ? hook(file.readAllBytes(), name) : file.readAllBytes();
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static byte[] hook(byte[] code, String className) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        String simpleName = className.substring(className.lastIndexOf('.') + 1);
        ClassVisitor visitor = new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generics, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, generics, thrown);
                // A class whose initialisation fails is lost for good, and a trace must not change the run.
                return Set.of("<clinit>", "$values", "toString").contains(name)
                        ? next
                        : new Hooks(next, simpleName + "." + name);
            }
        };
        new ClassReader(code).accept(visitor, 0);
        return writer.toByteArray();
    }

    private static final class Hooks extends MethodVisitor {
        private final String method;
        private int line;

        Hooks(MethodVisitor next, String method) {
            super(Opcodes.ASM9, next);
            this.method = method;
        }

        @Override
        public void visitLineNumber(int number, Label start) {
            line = number;
            super.visitLineNumber(number, start);
        }

        /** Afterwards, since stack frames name an unfinished object by where its instruction is. */
        @Override
        public void visitTypeInsn(int opcode, String type) {
            super.visitTypeInsn(opcode, type);
            hookIf(opcode == Opcodes.NEW || opcode == Opcodes.ANEWARRAY);
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            hookIf(opcode == Opcodes.NEWARRAY);
            super.visitIntInsn(opcode, operand);
        }

        /** Joined strings, and lambdas that capture. */
        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle bootstrap, Object... arguments) {
            hookIf(!type.startsWith("()") && !name.equals("hashCode") && !name.equals("equals"));
            super.visitInvokeDynamicInsn(name, type, bootstrap, arguments);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            hookIf(ALLOCATING.matcher(owner + "." + name).matches());
            super.visitMethodInsn(opcode, owner, name, type, isInterface);
        }

        private void hookIf(boolean allocates) {
            if (allocates) {
                super.visitLdcInsn(method + ":" + line);
                super.visitMethodInsn(
                        Opcodes.INVOKESTATIC,
                        Type.getInternalName(Heap.class),
                        "allocate",
                        "(Ljava/lang/String;)V",
                        false);
            }
        }
    }
}
