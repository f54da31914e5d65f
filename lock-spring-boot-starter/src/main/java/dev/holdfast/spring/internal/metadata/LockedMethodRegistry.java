package dev.holdfast.spring.internal.metadata;

import dev.holdfast.spring.RunOnce;
import dev.holdfast.spring.WithLock;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.PropertyResolver;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds and validates every {@link LockingAnnotation} at startup, instead of at the first call, and caches the result. */
public final class LockedMethodRegistry
        implements BeanFactoryPostProcessor, BeanPostProcessor, SmartInitializingSingleton {
    /** An annotation on a method, as a bean of this type has it. */
    private record AnnotatedMethod(LockingAnnotation annotation, Method method, Class<?> beanType) {}

    private final Map<AnnotatedMethod, LockedMethod> lockedMethods = new ConcurrentHashMap<>();
    private final Map<AnnotatedMethod, JobMethod> jobs = new ConcurrentHashMap<>();
    private final Map<Class<?>, List<AnnotatedMethod>> methodsByBeanType = new ConcurrentHashMap<>();
    private final Map<String, String> jobOwners = new ConcurrentHashMap<>();
    private final Map<String, NameTemplate> templates = new ConcurrentHashMap<>();

    /** The beans with locked methods that Spring has created. A test's mocks are not among them. */
    private final Map<String, LockingAnnotation> annotationsByBeanName = new ConcurrentHashMap<>();

    private final ConfigurableListableBeanFactory beans;
    private final PropertyResolver properties;

    public LockedMethodRegistry(ConfigurableListableBeanFactory beans, PropertyResolver properties) {
        this.beans = beans;
        this.properties = properties;
    }

    /** Registers this post-processor early, to see the beans that other post-processors need as well. */
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory factory) {
        factory.addBeanPostProcessor(this);
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        for (AnnotatedMethod annotated : scanType(bean.getClass())) {
            annotationsByBeanName.putIfAbsent(beanName, annotated.annotation());
            if (annotated.annotation() == LockingAnnotation.RUN_ONCE) {
                requireUniqueName(
                        getJob(annotated.method(), annotated.beanType()),
                        annotated.method().getName() + "() of bean '" + beanName + "'");
            }
        }
        return bean;
    }

    private void requireUniqueName(JobMethod job, String owner) {
        String existingOwner = jobOwners.putIfAbsent(job.name(), owner);
        if (existingOwner != null && !existingOwner.equals(owner)) {
            throw new IllegalStateException("@RunOnce on " + owner + " and on " + existingOwner
                    + " both name the job \""
                    + job.name() + "\", so each would skip the other's slots. Give each a name of its own, or use"
                    + " LockClient.job");
        }
    }

    @Override
    public void afterSingletonsInstantiated() {
        scanUncreatedBeans();
    }

    public Map<String, LockingAnnotation> getAnnotationsByBeanName() {
        return Map.copyOf(annotationsByBeanName);
    }

    /** Checks the beans that do not exist yet: lazy, prototype and scoped ones. */
    private void scanUncreatedBeans() {
        for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
            Class<?> type = beans.containsSingleton(name) ? null : beans.getType(name, false);
            if (type != null) {
                scanType(type);
            }
        }
    }

    public boolean hasLocks(Object bean) {
        return !methodsByBeanType
                .getOrDefault(ClassUtils.getUserClass(AopUtils.getTargetClass(bean)), List.of())
                .isEmpty();
    }

    public LockedMethod get(LockingAnnotation annotation, Method method, Class<?> beanType) {
        return lockedMethods.computeIfAbsent(new AnnotatedMethod(annotation, method, beanType), this::extract);
    }

    public JobMethod getJob(Method method, Class<?> beanType) {
        return jobs.computeIfAbsent(new AnnotatedMethod(LockingAnnotation.RUN_ONCE, method, beanType), annotated -> {
            RunOnce job = (RunOnce) annotated
                    .annotation()
                    .findOn(findAnnotatedMethod(annotated))
                    .synthesize();
            return JobMethod.of(job, get(annotated.annotation(), method, beanType), method, beanType);
        });
    }

    public List<JobMethod> getJobs() {
        scanUncreatedBeans();
        return methodsByBeanType.values().stream()
                .flatMap(List::stream)
                .filter(annotated -> annotated.annotation() == LockingAnnotation.RUN_ONCE)
                .map(annotated -> getJob(annotated.method(), annotated.beanType()))
                .toList();
    }

    public boolean hasFences() {
        scanUncreatedBeans();
        return lockedMethods.values().stream().anyMatch(LockedMethod::fence);
    }

    public static @Nullable WithLock findWithLock(Method method, Class<?> beanType) {
        if (!AnnotationUtils.isCandidateClass(beanType, WithLock.class)) {
            return null;
        }
        Method specific = AopUtils.getMostSpecificMethod(method, beanType);
        WithLock lock = AnnotatedElementUtils.findMergedAnnotation(specific, WithLock.class);
        if (lock == null && !specific.equals(method)) {
            lock = AnnotatedElementUtils.findMergedAnnotation(method, WithLock.class);
        }
        return lock;
    }

    /** Returns the template that matches {@code name}: of several, the one with the most literal text. */
    public Optional<String> findTemplate(String name) {
        return templates.values().stream()
                .filter(template -> template.matches(name))
                .max(Comparator.comparingInt(NameTemplate::getLiteralLength).thenComparing(NameTemplate::getText))
                .map(NameTemplate::getText);
    }

    private List<AnnotatedMethod> scanType(Class<?> type) {
        return methodsByBeanType.computeIfAbsent(ClassUtils.getUserClass(type), beanType -> {
            List<AnnotatedMethod> annotatedMethods = new ArrayList<>();
            if (AnnotationUtils.isCandidateClass(beanType, WithLock.class)) {
                for (Method method :
                        ReflectionUtils.getUniqueDeclaredMethods(beanType, ReflectionUtils.USER_DECLARED_METHODS)) {
                    for (LockingAnnotation annotation : LockingAnnotation.values()) {
                        if (annotation.findOn(method).isPresent()) {
                            get(annotation, method, beanType);
                            annotatedMethods.add(new AnnotatedMethod(annotation, method, beanType));
                        }
                    }
                }
            }
            return List.copyOf(annotatedMethods);
        });
    }

    private LockedMethod extract(AnnotatedMethod annotated) {
        LockedMethod method = new LockedMethodExtractor(
                        findAnnotatedMethod(annotated), annotated.beanType(), properties)
                .extract(annotated.annotation());
        templates.putIfAbsent(method.name().getText(), method.name());
        return method;
    }

    private static Method findAnnotatedMethod(AnnotatedMethod annotated) {
        Method specific = AopUtils.getMostSpecificMethod(annotated.method(), annotated.beanType());
        return annotated.annotation().findOn(specific).isPresent() ? specific : annotated.method();
    }
}
