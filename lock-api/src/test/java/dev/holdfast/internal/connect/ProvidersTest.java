package dev.holdfast.internal.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProvidersTest {

    @Test
    void connectWithMissingBackendNamesArtifactAndInstalledBackends() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(" Redis://user:secret@localhost "))
                .withMessageContainingAll("redis:", "memory:", "dev.holdfast:lock-redis", "META-INF/services")
                .withMessageNotContaining("secret");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect("reddis://localhost"))
                .withMessageContainingAll("Check the scheme", "lock-zookeeper");
    }

    @Test
    void selectProviderThrowsWhenTwoProvidersAcceptUrl() {
        LockProvider acceptsAll = new LockProvider() {
            @Override
            public boolean accepts(String url) {
                return true;
            }

            @Override
            public LockStore open(String url, StoreContext context) {
                throw new AssertionError("opened");
            }
        };
        assertThatIllegalStateException()
                .isThrownBy(() -> Providers.selectProvider(StoreUrl.parse("x:"), List.of(acceptsAll, acceptsAll)))
                .withMessageContaining(acceptsAll.getClass().getName());
    }

    @Test
    void urlOptionsOverrideLockOptions() {
        LockOptions options =
                LockOptions.defaults().withLease(Duration.ofSeconds(5)).withClientName("code");
        try (LockClient locks = Locks.connect(" MEMORY:wins? Lease = PT7S &client-name=web%201", options);
                Hold hold = locks.lock("a").tryAcquire().orElseThrow()) {
            assertThat(locks.admin().check().lease()).isEqualTo(Duration.ofSeconds(7));
            assertThat(locks.admin().list("", 9))
                    .flatExtracting(LockInfo::holders)
                    .extracting(ClaimInfo::clientName)
                    .containsExactly("web 1");
        }
    }

    @Test
    void connectTimeoutOptionIsReadAndDriverOptionIsPreserved() {
        StoreUrl url = StoreUrl.parse("jdbc:mysql://db/shop?connectTimeout=2000&Connect-Timeout=5s");

        assertThat(UrlOptions.overrideOptions(url, LockOptions.defaults()).connectTimeout())
                .hasSeconds(5);
        assertThat(UrlOptions.toProviderUrl(url)).isEqualTo("jdbc:mysql://db/shop?connectTimeout=2000");
    }

    @ParameterizedTest
    @CsvSource({
        "memory:?leese=1s, unknown option \"leese\"",
        "memory:?lease=10, must be a duration",
        "memory:?lease=1ms, must be from 100 ms to 24 h",
        "memory:?lease=1s&LEASE=2s, more than once",
        "memory:?connect-timeout=1ms, must be from 10 ms to 60 min",
        "memory:?client-name=, is empty",
        "localhost, must start with a scheme"
    })
    void connectWithInvalidUrlReportsCause(String url, String expectedMessage) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(url))
                .withMessageContaining(expectedMessage);
    }

    @Test
    void connectReadsUrlFromSystemProperty() {
        System.setProperty("holdfast.url", "memory:property");
        try (LockClient configured = Locks.connect();
                LockClient same = Locks.connect("memory://property");
                LockClient other = Locks.connect("memory:");
                Hold hold = configured.lock("a").tryAcquire().orElseThrow()) {
            assertThat(same.admin().inspect("a").holders()).hasSize(1);
            assertThat(other.admin().inspect("a").holders()).isEmpty();
        } finally {
            System.clearProperty("holdfast.url");
        }
    }

    @Test
    void connectThrowsUnavailableWhenOpenFails() {
        StoreFactory failingFactory = context -> {
            throw StoreException.permanentFailure("Wrong password", null);
        };
        assertThatThrownBy(() -> Locks.connect(failingFactory, LockOptions.defaults()))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("Wrong password");
    }
}
