package dev.holdfast.spring.internal.reactive;

import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import dev.holdfast.spring.internal.metadata.LockingAnnotation;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.KotlinDetector;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Binds a reactive method's holds to its own transaction, whose commit continues after a cancellation. Like the fence's advisor,
 * it is innermost.
 */
@SuppressWarnings("serial")
public // Spring's base class is Serializable, and this is never serialized.
final class ReactiveTransactionAdvisor extends StaticMethodMatcherPointcutAdvisor {
    ReactiveTransactionAdvisor() {
        setAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            if (result instanceof Mono<?> mono) {
                return ReactiveInvocation.runAfter(
                                ReactiveInvocation.bindToMethodTransaction(), new CancelPropagatingFlux<>(mono))
                        .singleOrEmpty();
            }
            return result instanceof Flux<?> flux
                    ? ReactiveInvocation.runAfter(
                            ReactiveInvocation.bindToMethodTransaction(), new CancelPropagatingFlux<>(flux))
                    : result;
        });
    }

    @Override
    public boolean matches(Method method, Class<?> beanType) {
        Method specific = AopUtils.getMostSpecificMethod(method, beanType);
        Class<?> result = specific.getReturnType();
        return (result == Mono.class || result == Flux.class || KotlinDetector.isSuspendingFunction(method))
                && (LockedMethodRegistry.findWithLock(method, beanType) != null
                        || LockingAnnotation.WITH_PERMIT.findOn(specific).isPresent());
    }
}
