package dev.holdfast.spring.internal.metadata;

import dev.holdfast.DistributedJob;
import dev.holdfast.LockClient;
import dev.holdfast.spring.RunOnce;
import dev.holdfast.spring.WithLock;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.PropertyResolver;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * One {@link RunOnce}, parsed and checked.
 *
 * @param taskNames the possible {@code toString()} values of Spring's task for this method, which is all that identifies it
 */
public record JobMethod(
        String name, boolean untilDone, @Nullable Duration limit, Set<String> taskNames) {

    static JobMethod of(RunOnce job, LockedMethod lock, Method method, Class<?> beanType) {
        Set<String> taskNames = streamSupertypes(beanType)
                .map(type -> type.getName() + "." + method.getName())
                .collect(Collectors.toUnmodifiableSet());
        return new JobMethod(lock.name().getText(), job.untilDone(), lock.limit(), taskNames);
    }

    private static Stream<Class<?>> streamSupertypes(Class<?> type) {
        Stream<Class<?>> direct =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), direct.flatMap(JobMethod::streamSupertypes));
    }

    static String resolveName(RunOnce job, Method method, Class<?> beanType, PropertyResolver properties) {
        if (job.value().isEmpty()) {
            Class<?> type = ClassUtils.getUserClass(beanType);
            if (type.getCanonicalName() == null) {
                throw new IllegalArgumentException(
                        "the name of a local or anonymous class can change with any build. Give the job a name");
            }
            return type.getName() + "." + method.getName();
        }
        String name = properties.resolveRequiredPlaceholders(job.value()).strip();
        if (name.contains("#{")) {
            throw new IllegalArgumentException(
                    "a job's name is no template, as the method has no arguments. Use plain text, or a ${property}");
        }
        return name;
    }

    static void validate(RunOnce job, Method method, Class<?> beanType) {
        Set<Scheduled> schedules =
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class);
        boolean onlyCrons = schedules.stream().allMatch(schedule -> StringUtils.hasText(schedule.cron()));
        if (schedules.isEmpty()) {
            throw new IllegalArgumentException("it has no @Scheduled, which says when a run is due. Add that, or use"
                    + " @WithLock or LockClient.job");
        } else if (method.getReturnType() != void.class) {
            throw new IllegalArgumentException("it must return void and not suspend, as a run ends when the method"
                    + " returns. Wait for any future, stream or coroutine inside it");
        } else if (ReturnTypes.isAsync(method, beanType)) {
            throw new IllegalArgumentException(
                    "@Async would separate a run from its scheduled time. Remove it, and raise"
                            + " spring.task.scheduling.pool.size, or name another scheduler in @Scheduled");
        } else if (!onlyCrons && job.untilDone()) {
            throw new IllegalArgumentException(
                    "untilDone needs a cron trigger, as instances agree on no times of a fixed rate or delay");
        } else if (job.untilDone() && skipsWhenBusy(method)) {
            throw new IllegalArgumentException(
                    "untilDone would count a call that whenBusy = SKIP left out as done. Let it throw");
        } else if (!onlyCrons && schedules.size() > 1) {
            throw new IllegalArgumentException("a repeated @Scheduled must have only cron triggers, as a fixed rate or"
                    + " delay would count the other trigger's runs as its own");
        }
    }

    private static boolean skipsWhenBusy(Method method) {
        return Stream.of(LockingAnnotation.WITH_LOCK, LockingAnnotation.WITH_PERMIT)
                .map(annotation -> annotation.findOn(method))
                .anyMatch(found -> found.isPresent()
                        && found.getEnum("whenBusy", WithLock.WhenBusy.class) == WithLock.WhenBusy.SKIP);
    }

    public DistributedJob resolveJob(LockClient client) {
        DistributedJob job = client.job(name);
        return limit == null ? job : job.holdAtMost(limit);
    }
}
