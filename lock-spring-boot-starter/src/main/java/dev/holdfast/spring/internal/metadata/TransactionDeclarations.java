package dev.holdfast.spring.internal.metadata;

import java.lang.reflect.Method;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;

/** What a method's own {@code @Transactional} implies. This class needs spring-tx. */
public final class TransactionDeclarations {
    private static final TransactionAttributeSource ATTRIBUTES = new AnnotationTransactionAttributeSource(false);

    private TransactionDeclarations() {}

    /** With no annotation the method may join its caller's transaction, unless a scheduler or an executor calls it. */
    static boolean mayRunInWritableTransaction(Method method, Class<?> beanType) {
        TransactionAttribute attribute = ATTRIBUTES.getTransactionAttribute(method, beanType);
        return attribute == null
                ? !AnnotatedElementUtils.hasAnnotation(method, Scheduled.class)
                        && !ReturnTypes.isAsync(method, beanType)
                : !forbidsTransaction(attribute) && !attribute.isReadOnly();
    }

    public static boolean joinsCallerTransaction(Method method, Class<?> beanType) {
        TransactionAttribute attribute = ATTRIBUTES.getTransactionAttribute(method, beanType);
        return attribute == null
                || (!forbidsTransaction(attribute)
                        && attribute.getPropagationBehavior() != TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    }

    private static boolean forbidsTransaction(TransactionAttribute attribute) {
        return attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NEVER
                || attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
    }
}
