package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.inMemory;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.annotation.PostConstruct;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** An annotation that could lock on a wrong name, or on nothing, stops the application from starting. */
class InvalidAnnotationTest {

    static class Malformed {
        @WithLock("user:#{#id")
        public void call(String id) {}
    }

    static class Misspelled {
        @WithLock("user:#{#idd}")
        public void call(String id) {}
    }

    static class NoBraces {
        @WithLock("user:#id")
        public void call(String id) {}
    }

    static class Concatenated {
        @WithLock("#{'user:' + #id}")
        public void call(String id) {}
    }

    static class BadWait {
        @WithLock(value = "a", waitFor = "5")
        public void call() {}
    }

    static class Lazy {
        @WithLock("a")
        public Stream<String> call() {
            return Stream.empty();
        }
    }

    static class PlainFuture {
        @WithLock("a")
        public Future<String> call() {
            return new CompletableFuture<>();
        }
    }

    static class NothingToReturn {
        @WithLock(value = "a", whenBusy = WithLock.WhenBusy.SKIP)
        public int call() {
            return 1;
        }
    }

    static class Final {
        @WithLock("a")
        public final void call() {}
    }

    static class AtStartUp {
        @PostConstruct
        @WithLock("a")
        public void call() {}
    }

    static class LazyInside {
        @WithLock("a")
        public CompletableFuture<Optional<Stream<String>>> call() {
            return new CompletableFuture<>();
        }
    }

    static Stream<Arguments> listInvalidBeans() {
        return Stream.of(
                Arguments.of(AtStartUp.class, "life-cycle method"),
                Arguments.of(LazyInside.class, "cannot cover"),
                Arguments.of(Malformed.class, "No ending suffix"),
                Arguments.of(Misspelled.class, "#idd, which is no parameter"),
                Arguments.of(NoBraces.class, "Write #{#id}"),
                Arguments.of(Concatenated.class, "would hide a null"),
                Arguments.of(BadWait.class, "waitFor must be a duration"),
                Arguments.of(Lazy.class, "cannot cover"),
                Arguments.of(PlainFuture.class, "cannot cover"),
                Arguments.of(NothingToReturn.class, "a skipped call has no int"),
                Arguments.of(Final.class, "it is final"));
    }

    @ParameterizedTest
    @MethodSource("listInvalidBeans")
    void invalidAnnotationFailsStartupWithMethodAndCause(Class<?> bean, String cause) {
        inMemory()
                .withBean(bean)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(bean.getSimpleName() + ".call", cause));
    }

    @Test
    void lazyBeanIsValidatedAtStartup() {
        inMemory()
                .withBean("lazy", Misspelled.class, Misspelled::new, definition -> definition.setLazyInit(true))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("#idd"));
    }
}
