package dev.holdfast.postgresql;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Locks;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadUrlTest {
    @ParameterizedTest
    @CsvSource({
        "URL&name-space=hush-hush, Write namespace",
        "URL&locking=pessimistic, is for MySQL",
        "URL&pool-size=0, from 1 to",
        "URL&clean-up-after=1ms, from 100 ms",
        "URL&password=hush-hush%zz, Percent-encode",
        "jdbc:postgresql:shop?password=hush-hush, names no host",
        "jdbc:postgresql://127.0.0.1:port/shop?password=hush-hush, malformed host or port",
        "postgres://app:12/hush-hush@127.0.0.1:1/shop, Percent-encode",
        "postgres://app:12?hush-hush@127.0.0.1:1/shop, Percent-encode",
        "jdbc:postgresql://127.0.0.1:1/shop?user=app;password=hush-hush, password inside another part"
    })
    void invalidUrlErrorNamesCauseWithoutPassword(String url, String cause) {
        assertThatThrownBy(() -> Locks.connect(url.replace("URL", "jdbc:postgresql://127.0.0.1:1/shop?user=app")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hush-hush")
                .hasNoCause();
    }
}
