package dev.holdfast.redis.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.spi.StoreUrl;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RedisUrlTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://h                     | SINGLE   | false
            valkey://h                    | SINGLE   | false
            valkeys://h                   | SINGLE   | true
            redisson://h                  | SINGLE   | false
            redissons-cluster://h         | CLUSTER  | true
            rediss-sentinel://h/main      | SENTINEL | true
            VALKEY-Sentinel://h/main      | SENTINEL | false
            """)
    void parseDerivesDeploymentAndTlsFromScheme(String text, RedisUrl.Deployment setUp, boolean tls) {
        RedisUrl url = RedisUrl.parse(StoreUrl.parse(text + "?replicas=2"));
        assertThat(url.deployment()).isEqualTo(setUp);
        assertThat(url.tls()).isEqualTo(tls);
        assertThat(url.replicas()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            valkey-cluster://h?cert-file=a | write valkeys-cluster://
            redisson://h?key-file=a        | write redissons://
            rediss://h?key-file=a          | needs cert-file
            rediss://h?cert-file=missing   | NoSuchFileException
            rediss://h?cert-file=pom.xml   | has no certificate
            """)
    void parseRejectsInvalidTlsOption(String text, String explanation) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RedisUrl.parse(StoreUrl.parse(text)))
                .withMessageContaining(explanation);
    }
}
