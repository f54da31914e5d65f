package dev.holdfast.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.fixtures.Server;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds and tests the example projects against the installed artifacts. */
class ExamplesCheck {
    private static final String SHOP_PASSED = "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0";
    private static final String DATABASE_URL = "SHOP_DATABASE_URL";

    @AutoClose
    private static MySqlServer database;

    /** Shared by the tests that do not edit it. */
    private static ConsumerProject shop;

    @BeforeAll
    static void setUpShop(@TempDir Path directory) throws Exception {
        database = MySqlServer.start();
        shop = ConsumerProject.copyExample("spring-boot", directory);
    }

    @Test
    void customBackendPassesTck(@TempDir Path directory) throws Exception {
        assertThat(ConsumerProject.copyExample("custom-backend", directory).runMaven(Map.of(), "verify"))
                .containsPattern("Tests run: [1-9]\\d+, Failures: 0, Errors: 0");
    }

    @Test
    void shopPassesWithoutHoldfastUrl() throws Exception {
        assertThat(shop.runMaven(Map.of(DATABASE_URL, database.url()), "verify"))
                .contains(SHOP_PASSED);
    }

    @Test
    void shopOversellsWithoutFence(@TempDir Path directory) throws Exception {
        ConsumerProject unfenced = ConsumerProject.copyExample("spring-boot", directory);
        unfenced.replaceText("src/main/java/com/example/shop/Stock.java", "fence = true", "fence = false");
        assertThat(unfenced.runMaven(Map.of(DATABASE_URL, database.url()), "test", "-Dmaven.test.failure.ignore"))
                .contains("[orders plus stock]", "Tests run: 2, Failures: 1, Errors: 0");
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MYSQL")
    void shopPassesWithOnlyUrlAndJarChanged(Backend backend) throws Exception {
        try (Server server = backend.startServer()) {
            assertShopPasses(backend, backend.getUrl(server));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"optimistic", "pessimistic"})
    void shopPassesOnMySqlUrl(String locking) throws Exception {
        // A namespace has one kind of locking.
        assertShopPasses(Backend.MYSQL, database.url() + "&locking=" + locking + "&namespace=" + locking);
    }

    private static void assertShopPasses(Backend backend, String url) throws Exception {
        Map<String, String> environment = Map.of(DATABASE_URL, database.url(), "HOLDFAST_URL", url);
        assertThat(shop.runMaven(environment, "test", "-Dbackend=" + backend.artifact))
                .contains(SHOP_PASSED);
    }
}
