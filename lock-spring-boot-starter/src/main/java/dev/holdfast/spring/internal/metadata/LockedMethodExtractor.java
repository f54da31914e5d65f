package dev.holdfast.spring.internal.metadata;

import dev.holdfast.DistributedSemaphore;
import dev.holdfast.spring.RunOnce;
import dev.holdfast.spring.WithLock;
import dev.holdfast.spring.WithPermit;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.PropertyResolver;
import org.springframework.expression.ParseException;
import org.springframework.util.ClassUtils;

/** Parses and validates the annotation of one {@code method}, as a bean of {@code beanType} has it. */
record LockedMethodExtractor(Method method, Class<?> beanType, PropertyResolver properties) {

    /** Throws {@link IllegalStateException} if the annotation cannot work, or the method would run without its hold. */
    LockedMethod extract(LockingAnnotation annotation) {
        MergedAnnotation<?> merged = annotation.findOn(method);
        // The template uses the parameter names of the method that declares it, which an override may have changed.
        Method declaringMethod = merged.getSource() instanceof Method source ? source : method;
        try {
            requireProxied();
            return switch (annotation) {
                case WITH_LOCK -> extractLock((WithLock) merged.synthesize(), declaringMethod);
                case WITH_PERMIT -> extractPermit((WithPermit) merged.synthesize(), declaringMethod);
                case RUN_ONCE -> extractJobLock((RunOnce) merged.synthesize());
            };
        } catch (IllegalArgumentException | ParseException e) {
            throw new IllegalStateException(
                    annotation + " on " + ClassUtils.getQualifiedMethodName(method) + ": " + e.getMessage(), e);
        }
    }

    private LockedMethod extractLock(WithLock lock, Method declaringMethod) {
        ReturnTypes.ExecutionModel executionModel =
                ReturnTypes.resolveExecutionModel(method, beanType, lock.whenBusy());
        if (lock.fence()) {
            validateFence(lock.kind(), executionModel);
        }
        return new LockedMethod(
                LockingAnnotation.WITH_LOCK,
                NameTemplate.parse(resolve(lock.value()), declaringMethod),
                lock.kind(),
                0,
                parseDuration("waitFor", resolve(lock.waitFor())),
                parseLimit(resolve(lock.holdAtMost())),
                lock.whenBusy(),
                executionModel,
                lock.fence(),
                lock.interruptOnLoss());
    }

    private LockedMethod extractPermit(WithPermit permit, Method declaringMethod) {
        return new LockedMethod(
                LockingAnnotation.WITH_PERMIT,
                NameTemplate.parse(resolve(permit.value()), declaringMethod),
                WithLock.Kind.READ,
                parsePermits(resolve(permit.permits())),
                parseDuration("waitFor", resolve(permit.waitFor())),
                parseLimit(resolve(permit.holdAtMost())),
                permit.whenBusy(),
                ReturnTypes.resolveExecutionModel(method, beanType, permit.whenBusy()),
                false,
                permit.interruptOnLoss());
    }

    /** Returns the lock of a job, which a call that does not come from the scheduler takes. */
    private LockedMethod extractJobLock(RunOnce job) {
        JobMethod.validate(job, method, beanType);
        return new LockedMethod(
                LockingAnnotation.RUN_ONCE,
                NameTemplate.parse(JobMethod.resolveName(job, method, beanType, properties), method),
                WithLock.Kind.PLAIN,
                0,
                Duration.ZERO,
                parseLimit(resolve(job.holdAtMost())),
                WithLock.WhenBusy.THROW,
                ReturnTypes.ExecutionModel.BLOCKING,
                false,
                false);
    }

    private String resolve(String attribute) {
        return properties.resolveRequiredPlaceholders(attribute);
    }

    private void requireProxied() {
        int unproxiedModifiers = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (unproxiedModifiers != 0 && !Proxy.isProxyClass(beanType)) {
            throw new IllegalArgumentException(
                    "it is " + Modifier.toString(unproxiedModifiers) + ", so Spring's proxy cannot take a lock for it");
        } else if (isLifecycleCallback()) {
            throw new IllegalArgumentException(
                    "Spring calls a life-cycle method without its proxy, and so without the lock."
                            + " Use an ApplicationRunner or an @EventListener");
        }
    }

    private boolean isLifecycleCallback() {
        MergedAnnotations annotations = MergedAnnotations.from(method);
        String noArgumentName = method.getParameterCount() == 0 ? method.getName() : "";
        return annotations.isPresent("jakarta.annotation.PostConstruct")
                || annotations.isPresent("jakarta.annotation.PreDestroy")
                || (noArgumentName.equals("afterPropertiesSet") && InitializingBean.class.isAssignableFrom(beanType))
                || (noArgumentName.equals("destroy") && DisposableBean.class.isAssignableFrom(beanType));
    }

    private void validateFence(WithLock.Kind kind, ReturnTypes.ExecutionModel executionModel) {
        if (!OptionalLibrary.isFenceAvailable()) {
            throw new IllegalArgumentException(
                    "fence = true needs the dependencies spring-jdbc, and dev.holdfast:lock-jdbc or lock-postgresql");
        } else if (kind == WithLock.Kind.READ) {
            throw new IllegalArgumentException(
                    "fence = true needs an exclusive lock, as readers would refuse each other");
        } else if (executionModel != ReturnTypes.ExecutionModel.BLOCKING) {
            throw new IllegalArgumentException("fence = true needs a JDBC or JPA transaction, which a reactive or"
                    + " suspending method cannot have. Call JdbcFence where the work blocks");
        } else if (!TransactionDeclarations.mayRunInWritableTransaction(method, beanType)) {
            throw new IllegalArgumentException(
                    "fence = true needs a transaction that writes, and this method has none. Add @Transactional");
        }
    }

    private static int parsePermits(String text) {
        int permits = text.strip().matches("\\d{1,9}") ? Integer.parseInt(text.strip()) : 0;
        if (permits < 1 || permits > DistributedSemaphore.MAX_PERMITS) {
            throw new IllegalArgumentException(
                    "permits must be a whole number from 1 to 1000, but is \"" + text + "\"");
        }
        return permits;
    }

    private static @Nullable Duration parseLimit(String text) {
        Duration limit = text.isBlank() ? null : parseDuration("holdAtMost", text);
        if (limit != null && !limit.isPositive()) {
            throw new IllegalArgumentException("holdAtMost must be positive, but is \"" + text + "\"");
        }
        return limit;
    }

    private static Duration parseDuration(String attributeName, String text) {
        String message = attributeName + " must be a duration such as 500ms, 10s or PT10S, but is \"" + text + "\"";
        // Boot would read a bare number as milliseconds, where its author may have meant seconds.
        if (text.strip().matches("[1-9]\\d*")) {
            throw new IllegalArgumentException(message);
        }
        try {
            return DurationStyle.detectAndParse(text.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(message, e);
        }
    }
}
