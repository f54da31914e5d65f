package dev.holdfast.spring.internal.metadata;

import dev.holdfast.spring.WithLock;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** What a locked method may return: nothing whose work would continue after the lock's release. */
public final class ReturnTypes {
    /** By name, as most of these libraries are absent. */
    private static final Set<String> DEFERRED_TYPES = Set.of(
            "java.util.concurrent.Callable",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Flow$Publisher",
            "java.util.concurrent.Future",
            "java.util.stream.BaseStream",
            "org.reactivestreams.Publisher",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    private static final String REMEDY =
            ", whose work the lock cannot cover. Return a finished value, a CompletionStage,"
                    + " a CompletableFuture, a Mono or a Flux, or take a Hold from the LockClient";

    /** How a method's work runs. A blocking method may return a stage. */
    public enum ExecutionModel {
        BLOCKING,
        MONO,
        FLUX,
        SUSPENDING
    }

    private ReturnTypes() {}

    /** Refuses a method whose declared result cannot be covered, or cannot represent a skipped call. */
    static ExecutionModel resolveExecutionModel(Method method, Class<?> beanType, WithLock.WhenBusy whenBusy) {
        ResolvableType declared = ResolvableType.forMethodReturnType(method, beanType);
        Class<?> type = declared.toClass();
        if (KotlinDetector.isSuspendingFunction(method)) {
            checkSuspending(declared, whenBusy);
            return ExecutionModel.SUSPENDING;
        }
        boolean mono = type.getName().equals("reactor.core.publisher.Mono");
        if (mono || type.getName().equals("reactor.core.publisher.Flux")) {
            if (containsDeferred(declared.getGeneric())) {
                throw new IllegalArgumentException("it returns " + declared + REMEDY);
            }
            return mono ? ExecutionModel.MONO : ExecutionModel.FLUX;
        }
        boolean future = type == CompletionStage.class
                || type == CompletableFuture.class
                || (type == Future.class && isAsync(method, beanType));
        if (containsDeferred(future ? declared.getGeneric() : declared)) {
            throw new IllegalArgumentException("it returns " + declared + REMEDY);
        }
        if (whenBusy == WithLock.WhenBusy.SKIP && !future && type != void.class && type != Optional.class) {
            throw new IllegalArgumentException("a skipped call has no " + declared
                    + " to return. Return void, an Optional or a CompletableFuture");
        }
        return ExecutionModel.BLOCKING;
    }

    private static void checkSuspending(ResolvableType declared, WithLock.WhenBusy whenBusy) {
        if (!OptionalLibrary.COROUTINES_REACTOR.isPresent() || !KotlinDetector.isKotlinReflectPresent()) {
            throw new IllegalArgumentException(
                    "a suspending function needs the dependencies kotlinx-coroutines-reactor and kotlin-reflect");
        } else if (containsDeferred(declared)) {
            throw new IllegalArgumentException("it returns " + declared + REMEDY);
        }
        Class<?> type = declared.toClass();
        if (whenBusy == WithLock.WhenBusy.SKIP
                && type != void.class
                && !type.getName().equals("kotlin.Unit")) {
            throw new IllegalArgumentException("a skipped call has no " + declared + " to return. Return Unit");
        }
    }

    public static @Nullable Object newSkippedResult(Class<?> type) {
        if (type == void.class) {
            return null;
        }
        return type == Optional.class ? Optional.empty() : CompletableFuture.completedFuture(null);
    }

    /** Awaits the plain future of an {@code @Async} method, and refuses what only {@code Object} let past the check. */
    public static void awaitOrRejectResult(LockingAnnotation annotation, Method method, @Nullable Object result)
            throws Throwable {
        if (method.getReturnType() == Future.class && result instanceof Future<?> future) {
            awaitUninterruptibly(future);
        } else if (method.getReturnType() == Object.class && result != null && isDeferred(result.getClass())) {
            throw new IllegalStateException(annotation + " on " + ClassUtils.getQualifiedMethodName(method)
                    + ": it returned " + result.getClass().getName() + REMEDY);
        }
    }

    /** An interrupt does not stop the future's work, so it must not end the lock. */
    private static void awaitUninterruptibly(Future<?> future) throws Throwable {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    future.get();
                    return;
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (ExecutionException e) {
            throw Objects.requireNonNullElse(e.getCause(), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public static boolean isAsync(Method method, Class<?> beanType) {
        return AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(beanType, Async.class);
    }

    private static boolean containsDeferred(ResolvableType declared) {
        Class<?> type = declared.toClass();
        boolean wrapper = type == Optional.class || type.getName().equals("org.springframework.http.ResponseEntity");
        return wrapper ? containsDeferred(declared.getGeneric()) : isDeferred(type);
    }

    private static boolean isDeferred(Class<?> type) {
        return extendsDeferred(type)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
    }

    private static boolean extendsDeferred(@Nullable Class<?> type) {
        return type != null
                && (DEFERRED_TYPES.contains(type.getName())
                        || extendsDeferred(type.getSuperclass())
                        || Stream.of(type.getInterfaces()).anyMatch(ReturnTypes::extendsDeferred));
    }
}
