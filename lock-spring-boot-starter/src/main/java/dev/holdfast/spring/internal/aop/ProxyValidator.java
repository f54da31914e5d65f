package dev.holdfast.spring.internal.aop;

import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Fails startup if a bean with annotated methods has no {@link LockAdvisor}, and so would run them without their locks. */
public record ProxyValidator(ConfigurableListableBeanFactory beans, LockedMethodRegistry methods)
        implements SmartInitializingSingleton {

    @Override
    public void afterSingletonsInstantiated() {
        methods.getAnnotationsByBeanName().forEach((beanName, annotation) -> {
            if (runsUnlocked(beans.getSingleton(beanName))) {
                throw new IllegalStateException(
                        annotation + " in the bean '" + beanName + "' would take no lock, because the bean"
                                + " has no proxy. That happens to a bean that a post-processor needs, which is created too early:"
                                + " inject it there as @Lazy or through an ObjectProvider");
            }
        });
    }

    private boolean runsUnlocked(@Nullable Object bean) {
        if (bean instanceof Advised proxy) {
            return Stream.of(proxy.getAdvisors()).noneMatch(LockAdvisor.class::isInstance)
                    && runsUnlocked(AopProxyUtils.getSingletonTarget(bean));
        }
        return bean != null && !AopUtils.isAopProxy(bean) && methods.hasLocks(bean);
    }
}
