package dev.holdfast.spring.internal.aop;

import dev.holdfast.spring.internal.metadata.LockingAnnotation;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.Ordered;
import org.springframework.transaction.config.TransactionManagementConfigUtils;

/** Orders an annotation's interceptor directly outside the transaction's, and so by default inside security and {@code @Async}. */
public final class LockAdvisor implements PointcutAdvisor, Ordered {
    private static final String TRANSACTION_ADVISOR = TransactionManagementConfigUtils.TRANSACTION_ADVISOR_BEAN_NAME;

    private final BeanFactory beans;
    private final LockingAnnotation annotation;
    private final Pointcut pointcut;
    private final Advice interceptor;

    public LockAdvisor(BeanFactory beans, LockingAnnotation annotation, Advice interceptor) {
        this.beans = beans;
        this.annotation = annotation;
        this.pointcut = new AnnotationMatchingPointcut(null, annotation.getType(), true);
        this.interceptor = interceptor;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return interceptor;
    }

    @Override
    public int getOrder() {
        int transactions = beans.containsBean(TRANSACTION_ADVISOR)
                ? beans.getBean(TRANSACTION_ADVISOR, Ordered.class).getOrder()
                : LOWEST_PRECEDENCE;
        if (transactions == HIGHEST_PRECEDENCE) {
            throw new IllegalStateException(annotation + " must come before @Transactional:"
                    + " give @EnableTransactionManagement an order other than HIGHEST_PRECEDENCE");
        }
        return (int) Math.max(HIGHEST_PRECEDENCE, (long) transactions - annotation.getOrderOffset());
    }
}
