package dev.holdfast.tck.internal.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A decorator that inherits a default method compiles, but hides the delegate's override from the kit. */
class DecoratorCoverageTest {
    @Test
    void storeDecoratorOverridesEveryMethod() {
        assertThat(listInheritedMethods(FaultyStore.class, LockStore.class)).isEmpty();
    }

    @Test
    void contextDecoratorForwardsEveryMethod() {
        // deadline() is derived from timeout(), which is forwarded.
        assertThat(listInheritedMethods(PushDroppingContext.class, StoreContext.class))
                .containsExactly("deadline");
    }

    private static Stream<String> listInheritedMethods(Class<?> wrapper, Class<?> wrapped) {
        return Stream.of(wrapper.getMethods())
                .filter(method -> method.getDeclaringClass() == wrapped)
                .map(Method::getName);
    }
}
