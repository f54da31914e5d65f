package dev.holdfast.tck.internal.process;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodBuilder;
import java.lang.classfile.MethodElement;
import java.lang.classfile.constantpool.LoadableConstantEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.MethodHandleEntry;
import java.lang.classfile.constantpool.MethodRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.reflect.Method;
import java.net.URL;
import java.util.Enumeration;
import org.jspecify.annotations.Nullable;

/**
 * Loads the class path and redirects its wall-clock reads to {@link SkewedClock}. Changing the clock of one process would
 * need privileges or native code.
 */
public final class SkewingLoader extends ClassLoader {
    private static final ClassDesc SKEWED_CLOCK = ClassDesc.of(SkewedClock.class.getName());

    /** Generating stack maps would load classes, including absent optional ones, so the original maps are copied. */
    private static final ClassFile CLASS_FILE = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);

    static {
        registerAsParallelCapable();
    }

    SkewingLoader() {
        super(getPlatformClassLoader());
    }

    /** Runs the main method of the class that the one argument names. */
    public static void main(String[] args) throws ReflectiveOperationException {
        SkewingLoader loader = new SkewingLoader();
        Thread.currentThread().setContextClassLoader(loader);
        Method main = loader.loadClass(args[0]).getMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) new String[0]);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(SkewedClock.class.getName())) {
            return SkewedClock.class;
        }
        try (InputStream file = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            if (file == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = skew(file.readAllBytes());
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    @Override
    protected @Nullable URL findResource(String name) {
        return getSystemResource(name);
    }

    @Override
    protected Enumeration<URL> findResources(String name) throws IOException {
        return getSystemResources(name);
    }

    private static byte[] skew(byte[] bytes) {
        ClassModel model = CLASS_FILE.parse(bytes);
        for (PoolEntry entry : model.constantPool()) {
            if (entry instanceof MethodRefEntry method && isClockRead(method)) {
                return CLASS_FILE.transformClass(
                        model, ClassTransform.transformingMethods(SkewingLoader::rewriteMethod));
            }
        }
        return bytes;
    }

    private static void rewriteMethod(MethodBuilder method, MethodElement element) {
        if (element instanceof CodeModel code) {
            method.withCode(builder -> {
                code.forEach(instruction -> rewriteInstruction(builder, instruction));
                code.findAttribute(Attributes.stackMapTable()).ifPresent(builder::with);
            });
        } else {
            method.with(element);
        }
    }

    /** Each replacement has the length and the stack effect of the original, so the stack maps stay valid. */
    private static void rewriteInstruction(CodeBuilder code, CodeElement element) {
        switch (element) {
            case InvokeInstruction call
            when isClockRead(call.method()) ->
                code.invokestatic(SKEWED_CLOCK, call.name().stringValue(), call.typeSymbol());
            // A method reference, such as Instant::now, is an argument of a bootstrap method.
            case InvokeDynamicInstruction call -> {
                ConstantDesc[] arguments = call.invokedynamic().bootstrap().arguments().stream()
                        .map(SkewingLoader::rewriteConstant)
                        .toArray(ConstantDesc[]::new);
                code.invokedynamic(call.invokedynamic().asSymbol().withArgs(arguments));
            }
            default -> code.with(element);
        }
    }

    private static ConstantDesc rewriteConstant(LoadableConstantEntry constant) {
        if (constant instanceof MethodHandleEntry handle && isClockRead(handle.reference())) {
            DirectMethodHandleDesc method = handle.asSymbol();
            return MethodHandleDesc.of(method.kind(), SKEWED_CLOCK, method.methodName(), method.lookupDescriptor());
        }
        return constant.constantValue();
    }

    private static boolean isClockRead(MemberRefEntry method) {
        return SkewedClock.REPLACED_METHODS.contains(method.owner().asInternalName() + "."
                + method.name().stringValue() + method.type().stringValue());
    }
}
