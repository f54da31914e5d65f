package dev.holdfast.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.time.Duration;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class StoreUrlTest {

    @Test
    void parseReturnsEveryComponent() {
        StoreUrl url = StoreUrl.parse(" Redis-Sentinel://me:p+w@one, [::1]:7 /main?Replicas= 2 &wait=1s ");
        assertThat(url.scheme()).isEqualTo("redis-sentinel");
        assertThat(url.user()).contains("me");
        assertThat(url.password()).contains("p+w");
        assertThat(url.addresses(9))
                .containsExactly(
                        InetSocketAddress.createUnresolved("one", 9), InetSocketAddress.createUnresolved("::1", 7));
        assertThat(url.path()).isEqualTo("/main");
        assertThat(url.intOption("replicas", 0, 5)).contains(2);
        assertThat(url.durationOption("wait")).contains(Duration.ofSeconds(1));
        assertThat(url.option("absent")).isEmpty();
    }

    @Test
    void withSecretsPreservesDriverOptions() {
        assertThat(StoreUrl.parse("JDBC:MySQL://db/Shop?useSSL=a%2Bb&locking=x")
                        .without("locking")
                        .withSecrets())
                .isEqualTo("jdbc:mysql://db/Shop?useSSL=a%2Bb");
    }

    @Test
    void formatAddressBracketsIpv6Once() {
        assertThat(StoreUrl.formatAddress("db", 1)).isEqualTo("db:1");
        assertThat(StoreUrl.formatAddress("[::1]", 1)).isEqualTo("[::1]:1");
        assertThat(StoreUrl.formatAddress(InetSocketAddress.createUnresolved("::1", 1)))
                .isEqualTo("[::1]:1");
    }

    @Property
    void percentEncodedComponentsRoundTrip(@ForAll("text") String user, @ForAll("text") String password) {
        StoreUrl url = StoreUrl.parse(
                "x://%s:%s@host/%s?o=%s".formatted(encode(user), encode(password), encode(user), encode(password)));
        assertThat(url.user()).contains(user);
        assertThat(url.password()).contains(password);
        assertThat(url.path()).isEqualTo("/" + user);
        assertThat(url.option("o")).contains(password);
        assertThat(url).hasToString("x://host");
    }

    @Property(tries = 3_000)
    void unencodedPasswordIsParsedOrRejectedButNeverRevealed(@ForAll("reserved") String middle) {
        String password = "s3cret" + middle + "s3cret";
        StoreUrl url = StoreUrl.parse("x://me:" + password + "@host:1/0");
        assertThat(url.toString()).doesNotContain("s3cret");
        try {
            url.allowOnly();
            assertThat(url.addresses(1)).containsExactly(InetSocketAddress.createUnresolved("host", 1));
            assertThat(url.password()).contains(password);
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageNotContaining("s3cret").hasNoCause();
        }
    }

    @Provide
    Arbitrary<String> text() {
        return Arbitraries.oneOf(Arbitraries.strings().ofMinLength(1).ofMaxLength(20), reserved());
    }

    @Provide
    Arbitrary<String> reserved() {
        return Arbitraries.strings().withChars(":/?#[]@&=,+% x").ofMinLength(1).ofMaxLength(5);
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
