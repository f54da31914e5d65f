package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.UNCONFIGURED;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.spring.internal.client.HoldfastProperties;
import dev.holdfast.spring.internal.client.MoveSettings;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class MoveTest {
    private final String from = "memory:" + UUID.randomUUID();
    private final String to = "move:1000:memory:" + UUID.randomUUID();
    private final ApplicationContextRunner oldStoreNamed = UNCONFIGURED.withPropertyValues("holdfast.from-url=" + from);

    @AutoClose
    private final LogCapture logged = new LogCapture();

    static class OwnClient {
        @Bean
        LockClient own(@Value("${store}") String url, @Qualifier("holdfastLockOptions") LockOptions options) {
            return Locks.connect(url, options);
        }
    }

    private void holdsTheOldStoreToo(AssertableApplicationContext context) throws InterruptedException {
        try (LockClient old = Locks.connect(from);
                Hold hold = context.getBean(LockClient.class).lock("a").acquire(TIMEOUT)) {
            assertThat(isHeld(old, "a")).isTrue();
        }
    }

    @Test
    void propertiesAloneConfigureMove() {
        Map<String, Object> variables = Map.of("HOLDFAST_URL", to, "HOLDFAST_FROM_URL", from);
        UNCONFIGURED
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)))
                .run(this::holdsTheOldStoreToo);
        assertThat(logged.containing("move:1000:memory:, from holdfast.url, and memory:, from holdfast.from-url"))
                .hasSize(1);
    }

    @Test
    void passwordsOfBothUrlsAreRedacted() {
        String url = " MOVE:7:redis://:secret@new:1";
        String old = "shift:3:redis://me:secret@old:2";
        HoldfastProperties properties = new HoldfastProperties(
                url, old, null, "/", TIMEOUT, TIMEOUT.dividedBy(10), TIMEOUT, "", null, null, true);
        assertThat(MoveSettings.describe(url, properties.toLockOptions()))
                .isEqualTo(
                        "move:7:redis://new:1, from holdfast.url, and shift:3:redis://old:2, from holdfast.from-url");
        assertThat(properties + " " + properties.toLockOptions()).doesNotContain("secret");
        UNCONFIGURED
                .withPropertyValues("holdfast.url=" + to, "holdfast.from-url=secret@old")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContaining("holdfast.from-url is malformed")
                        .hasMessageNotContaining("secret"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "jdbc"})
    void fromUrlWithBackendFailsStartup(String backend) {
        oldStoreNamed
                .withPropertyValues("holdfast.backend=" + backend)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("A move needs a URL for each"));
    }

    @Test
    void blankFromUrlIsIgnoredAndMissingPrefixIsRejected() {
        Contexts.inMemory()
                .withPropertyValues("holdfast.from-url= ")
                .run(context -> assertThat(context).hasNotFailed());
        oldStoreNamed
                .withPropertyValues("holdfast.url=memory:new")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("Add the prefix"));
    }

    @Test
    void applicationClientMustBeMovingIfFromUrlIsSet() {
        oldStoreNamed
                .withPropertyValues("store=" + to)
                .withUserConfiguration(OwnClient.class)
                .run(this::holdsTheOldStoreToo);
        oldStoreNamed
                .withBean(
                        LockClient.class,
                        () -> Locks.connect(to, LockOptions.defaults().withMovingFrom(from)))
                .run(this::holdsTheOldStoreToo);
        oldStoreNamed
                .withBean(LockClient.class, () -> Locks.connect(to.replace("move:", "shift:")))
                .run(context -> assertThat(context).hasNotFailed());
        oldStoreNamed
                .withBean("own", LockClient.class, () -> Locks.connect(from))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("'own' is not moving"));
    }
}
