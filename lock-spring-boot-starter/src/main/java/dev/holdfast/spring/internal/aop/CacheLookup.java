package dev.holdfast.spring.internal.aop;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheableOperation;

/**
 * Serves a {@code @Cacheable} method from its cache, before the lock is taken. The cache's own advice stays inside the lock,
 * so a caller that had to wait finds the value that the holder stored, and evictions happen under the lock.
 */
final class CacheLookup {
    record Hit(@Nullable Object value) {}

    private CacheLookup() {}

    /** Returns null on a miss, and wherever a hit would bypass other advice or another cache operation. */
    static @Nullable Hit findHit(MethodInvocation call, Class<?> type, Advice lockAdvice) throws Throwable {
        CacheInterceptor cache = findInnerCacheInterceptor(call, lockAdvice);
        CacheOperationSource source = cache == null ? null : cache.getCacheOperationSource();
        Collection<CacheOperation> operations =
                source == null ? null : source.getCacheOperations(call.getMethod(), type);
        if (cache == null
                || operations == null
                || !operations.stream().allMatch(CacheableOperation.class::isInstance)) {
            return null;
        }
        Class<?> result = call.getMethod().getReturnType();
        if (CompletionStage.class.isAssignableFrom(result) || result == Future.class) {
            return null;
        }
        Probe probe = new Probe(call);
        try {
            return new Hit(cache.invoke(probe));
        } catch (RuntimeException e) {
            // A cache may wrap the probe's exception.
            if (probe.missed) {
                return null;
            }
            throw e;
        }
    }

    private static @Nullable CacheInterceptor findInnerCacheInterceptor(MethodInvocation call, Advice lockAdvice) {
        if (!(call instanceof ProxyMethodInvocation proxied && proxied.getProxy() instanceof Advised proxy)) {
            return null;
        }
        boolean isInsideLock = false;
        for (Advisor advisor : proxy.getAdvisors()) {
            Advice advice = advisor.getAdvice();
            if (!isInsideLock) {
                isInsideLock = advice.equals(lockAdvice);
            } else if (advice instanceof CacheInterceptor cache) {
                return cache;
            } else if (!(advisor instanceof LockAdvisor)
                    && !advice.getClass().getName().startsWith("org.springframework.transaction.")) {
                return null;
            }
        }
        return null;
    }

    /** A call that fails in place of running the method, so that nothing is stored. */
    private static final class Probe implements MethodInvocation {
        private final MethodInvocation call;
        private boolean missed;

        Probe(MethodInvocation call) {
            this.call = call;
        }

        @Override
        public Object proceed() {
            missed = true;
            throw new IllegalStateException("The value is not cached");
        }

        @Override
        public Method getMethod() {
            return call.getMethod();
        }

        @Override
        public Object[] getArguments() {
            return call.getArguments();
        }

        @Override
        public @Nullable Object getThis() {
            return call.getThis();
        }

        @Override
        public AccessibleObject getStaticPart() {
            return call.getStaticPart();
        }
    }
}
