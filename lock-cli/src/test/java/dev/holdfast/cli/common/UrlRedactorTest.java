package dev.holdfast.cli.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UrlRedactorTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "memory:",
                "postgres://db/shop?sslmode=require",
                "redis://[::1]:6379/2?namespace=shop&lease=10s&connect-timeout=5s",
                "redis-sentinel://a,b:26379/primary",
                "redisson:file:conf/redisson.yaml",
                "zookeeper://a:2181,b:2181/locks?names=paths",
                "shift:42:jdbc:mysql://db/shop?user=app&locking=pessimistic"
            })
    void redactKeepsUrlWithoutSecrets(String url) {
        assertThat(UrlRedactor.redact(url)).isEqualTo(url);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    redis://app:pw@h:1/0                          | redis://***@h:1/0
                    ' SHIFT: 7 :Redis://:pw@h '                   | shift:7:redis://***@h
                    redis-sentinel://h/p?sentinel-password=pw     | redis-sentinel://h/p?sentinel-password=***
                    jdbc:mysql://h/db?user=app&PASSWORD=p&w=x     | jdbc:mysql://h/db?user=app&PASSWORD=***&***
                    jdbc:mysql://(host=h,password=pw)/db          | jdbc:mysql:***
                    other://h/pw                                  | other://h/***
                    """)
    void redactKeepsNonSecretParts(String url, String shown) {
        assertThat(UrlRedactor.redact(url)).isEqualTo(shown);
    }

    @Test
    void redactArgumentsHandlesUrlThatExtendsAnother() {
        List<String> urls = List.of("jdbc:mysql://db/app", "jdbc:mysql://db/app?password=hunter2");

        assertThat(UrlRedactor.redactArguments("Unmatched: " + urls, urls)).doesNotContain("hunter2");
    }

    /** The passwords have reserved characters, unencoded, so that they spill into the URL's other parts. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis://:%s@h:6379/0",
                "zookeeper://app:%s@a,b/locks?lease=5s",
                "shift:1:rediss-sentinel://h/p?sentinel-password=%s&namespace=shop",
                "jdbc:mysql://h/db?password=%s",
                "jdbc:mysql://h:3306/db?user=app;password=%s",
                "jdbc:mysql://h/db?trustCertificateKeyStorePassword=%s&password2=%1$s",
                "jdbc:mysql://address=(host=h)(password=%s)/db",
                "jdbc:postgresql://h/db?sslpassword=%s",
                "jdbc:sqlserver://h;password=%s",
                "jdbc:db2://h:50000/db:password=%s;",
                "jdbc:oracle:thin:app/%s@h:1521/db",
                "other:%s",
                "other://h?token=%s",
                "move:1:memory:?from-url=redis://:%s@h"
            })
    void redactHidesPasswordWithReservedCharacters(String form) {
        List<String> pieces = List.of("Q", "Q", "Q", "/", "?", "&", "=", "@", ":", ";", "#", "%", ",", " ", "'", ")");
        Random random = new Random(1);
        for (int i = 0; i < 2_000; i++) {
            StringBuilder password = new StringBuilder("Q");
            random.ints(random.nextInt(6), 0, pieces.size()).forEach(piece -> password.append(pieces.get(piece)));
            String url = form.formatted(password + "Q");
            assertThat(UrlRedactor.redact(url)).as(url).doesNotContain("Q", "'");
        }
    }

    @Test
    void describeStoresIncludesSourceOnlyForMove() {
        assertThat(UrlRedactor.describeStores("move:2:zookeeper://u:pw@new/locks", "shift:1:redis://:pw@old"))
                .isEqualTo("zookeeper://new, moving from redis://old");
        assertThat(UrlRedactor.describeStores("shift:2:zookeeper://new", "redis://old"))
                .isEqualTo("zookeeper://new");
    }
}
