package dev.holdfast.spring.internal.metadata;

import dev.holdfast.spring.CurrentHold;
import dev.holdfast.spring.RunOnce;
import dev.holdfast.spring.WithLock;
import dev.holdfast.spring.WithPermit;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/**
 * The annotations that take a hold around a method, innermost first. The lock is innermost, so that its hold is the one that
 * {@link CurrentHold#get()} gives and the fence checks. The job is outermost, so that a skipped run takes nothing.
 */
public enum LockingAnnotation {
    WITH_LOCK(WithLock.class, 1),
    WITH_PERMIT(WithPermit.class, 2),
    RUN_ONCE(RunOnce.class, 3);

    private final Class<? extends Annotation> type;
    private final int orderOffset;

    LockingAnnotation(Class<? extends Annotation> type, int orderOffset) {
        this.type = type;
        this.orderOffset = orderOffset;
    }

    public Class<? extends Annotation> getType() {
        return type;
    }

    public int getOrderOffset() {
        return orderOffset;
    }

    public MergedAnnotation<?> findOn(Method method) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(type);
    }

    @Override
    public String toString() {
        return "@" + type.getSimpleName();
    }
}
