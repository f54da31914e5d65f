package dev.holdfast.spring.internal.aop;

import dev.holdfast.spring.internal.client.ClientLookup;
import dev.holdfast.spring.internal.metadata.LockedMethod;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import dev.holdfast.spring.internal.metadata.LockingAnnotation;
import dev.holdfast.spring.internal.metadata.ReturnTypes;
import dev.holdfast.spring.internal.reactive.ReactiveInvocation;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;

/** The advice of {@code @WithLock} and {@code @WithPermit}. It looks up the method's metadata, and picks the executor. */
public record LockInterceptor(
        LockingAnnotation annotation, LockedMethodRegistry methods, ClientLookup client, LockExecutor executor)
        implements MethodInterceptor {

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Class<?> beanType = AopProxyUtils.ultimateTargetClass(Objects.requireNonNull(call.getThis()));
        LockedMethod method = methods.get(annotation, call.getMethod(), beanType);
        if (method.executionModel() != ReturnTypes.ExecutionModel.BLOCKING) {
            return ReactiveInvocation.defer((ProxyMethodInvocation) call, method, client::get);
        }
        CacheLookup.Hit hit = CacheLookup.findHit(call, beanType, this);
        return hit != null ? hit.value() : executor.execute(call, beanType, method);
    }
}
