package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.inMemory;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.memory.MemoryFaults;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class NamesTest {
    @AutoClose
    private final LogCapture logged = new LogCapture();

    record Key(Object part) {}

    record Labelled(String id, Set<String> tags) {
        @Override
        public String toString() {
            return "[" + id + ", labelled]";
        }
    }

    static class Printed {
        private final Map<String, Integer> counts = Map.of("a", 1, "b", 2);

        @Override
        public String toString() {
            return "Printed(counts=" + counts + ")";
        }
    }

    static class Service {
        @WithLock("k:#{#p0}")
        public String name(Object key) {
            return CurrentHold.get().name();
        }

        @WithLock("k:#{#p0.toString()}")
        public void printed(Object key) {}

        @WithLock("mail:#{#address.toLowerCase()}")
        public void mail(String address) {}

        @WithLock(value = "sku:#{#skus}", waitFor = "30s")
        public <T> T cart(List<String> skus, Callable<T> work) throws Exception {
            return work.call();
        }

        @WithLock(value = "sku:#{#skus}", whenBusy = WithLock.WhenBusy.SKIP)
        public Optional<String> runWithShortWait(List<String> skus) {
            return Optional.of("ran");
        }
    }

    private final ApplicationContextRunner application = inMemory().withBean(Service.class);

    static Stream<Object> unstable() {
        return Stream.of(
                new Key(new LinkedHashSet<>(List.of("b", "a"))),
                new Key(List.of(Optional.of(new Key(Set.of("a", "b"))))),
                new Key(new int[] {1}),
                new Key(new Object()),
                new Key(Collections.unmodifiableSet(new LinkedHashSet<>(List.of("b", "a")))),
                new Printed());
    }

    @ParameterizedTest
    @MethodSource("unstable")
    void unstableValueIsRejectedAtAnyDepth(Object key) {
        application.run(context -> {
            Service service = context.getBean(Service.class);
            assertThatThrownBy(() -> service.name(key)).hasMessageContaining("differs between equal values");
            assertThatThrownBy(() -> service.printed(key)).hasMessageContaining("differs between equal values");
        });
    }

    @Test
    void stableValuesKeepTheirNames() {
        application.run(context -> {
            Service service = context.getBean(Service.class);
            assertThat(service.name(new Key(List.of("b", "a")))).isEqualTo("k:Key[part=[b, a]]");
            assertThat(service.name(new Key(new TreeSet<>(Set.of("b", "a"))))).isEqualTo("k:Key[part=[a, b]]");
            assertThat(service.name(new Key(Collections.unmodifiableSet(EnumSet.allOf(WithLock.WhenBusy.class)))))
                    .isEqualTo("k:Key[part=[THROW, SKIP]]");
            assertThat(service.name(new Key(Collections.unmodifiableMap(new TreeMap<>(Map.of("b", 1, "a", 2))))))
                    .isEqualTo("k:Key[part={a=2, b=1}]");
            assertThat(service.name(new Key(null))).isEqualTo("k:Key[part=null]");
            assertThat(service.name(new Labelled("7", Set.of("a", "b")))).isEqualTo("k:[7, labelled]");
        });
    }

    @Test
    void machineDependentValueWarnsOnce() {
        application.run(context -> {
            assertThat(logged.containing("toLowerCase(), whose text can depend"))
                    .hasSize(1);
            context.getBean(Service.class).name(new Key(Date.from(Instant.EPOCH)));
            context.getBean(Service.class).name(new Key(Date.from(Instant.EPOCH)));
            assertThat(logged.containing("java.util.Date, whose text can depend"))
                    .hasSize(1);
        });
    }

    @Test
    void collectionsInOppositeOrderDoNotDeadlock() {
        application.run(context -> {
            Service service = context.getBean(Service.class);
            LockClient locks = context.getBean(LockClient.class);
            // Through another kind of lock, so that the call waits in the store, where it can be seen.
            Hold first = locks.fairLock("sku:a").acquire(TIMEOUT);
            FutureTask<Boolean> backwards = new FutureTask<>(
                    () -> service.cart(List.of("b", "a", "b"), () -> isHeld(locks, "sku:a") && isHeld(locks, "sku:b")));
            new Thread(backwards).start();
            await().atMost(TIMEOUT)
                    .until(() -> !locks.admin().inspect("sku:a").waiters().isEmpty());

            // The other cart has a, and b is still free for it.
            locks.lock("sku:b").tryAcquire().orElseThrow().close();
            first.close();
            assertThat(Contexts.get(backwards)).isTrue();
            assertThat(locks.admin().list("", 10)).isEmpty();
        });
    }

    @Test
    void collectionIsLockedCompletelyOrNotAtAll() {
        application.run(context -> {
            Service service = context.getBean(Service.class);
            LockClient locks = context.getBean(LockClient.class);
            try (Hold busy = locks.lock("sku:b").acquire(TIMEOUT)) {
                assertThat(service.runWithShortWait(List.of("a", "b"))).isEmpty();
                assertThat(isHeld(locks, "sku:a")).isFalse();
            }
            assertThatThrownBy(() -> service.runWithShortWait(List.of())).hasMessageContaining("#skus is empty");
            assertThatThrownBy(() -> service.runWithShortWait(Arrays.asList("a", null)))
                    .hasMessageContaining("#skus is null");
            assertThatThrownBy(() -> service.cart(List.of("a"), CurrentHold::get))
                    .hasMessageContaining("get(name)");
            assertThat(service.cart(List.of("a", "b"), () -> service.runWithShortWait(List.of("b", "c"))))
                    .contains("ran");
            assertThatThrownBy(() -> service.cart(
                            List.of("a", "b"), () -> MemoryFaults.of(locks).lose("sku:b")))
                    .isInstanceOf(LockLostException.class);
            assertThat(locks.admin().list("", 10)).isEmpty();
        });
    }

    @Test
    void metersAreTaggedWithTheTemplate() {
        application.withBean(SimpleMeterRegistry.class).run(context -> {
            context.getBean(Service.class).runWithShortWait(List.of("secret-1", "secret-2"));
            context.getBean(LockClient.class).lock("secret-3").acquire(TIMEOUT).close();
            MeterRegistry meters = context.getBean(MeterRegistry.class);
            await().atMost(TIMEOUT)
                    .until(() -> meters.get("holdfast.hold")
                                    .tag("template", "none")
                                    .timer()
                                    .count()
                            == 1);
            assertThat(meters.get("holdfast.hold")
                            .tag("template", "sku:#{#skus}")
                            .timer()
                            .count())
                    .isEqualTo(2);
            assertThat(meters.getMeters())
                    .noneMatch(meter -> meter.getId().toString().contains("secret"));
        });
    }
}
