package dev.holdfast.torture.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedisPortRewriterTest {
    private static final Map<Integer, Integer> PORTS = Map.of(12345, 40000);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-MOVED 12345 127.0.0.1:%d\r\n",
                "$9\r\n127.0.0.1\r\n:%d\r\n",
                "$9\r\n127.0.0.1\r\n$5\r\n%d\r\n",
                "$4\r\nport\r\n$5\r\n%d\r\n",
                "id 127.0.0.1:%d@22345 master - 0 12345",
                "locks 127.0.0.1 11111 127.0.0.1 %d",
                "slave0:ip=127.0.0.1,port=%d,offset=12345",
                ":12345\r\nport:123456\r\nmaster_port:%d"
            })
    void rewriteReplacesOnlyAnnouncedPorts(String reply) {
        assertThat(RedisPortRewriter.rewrite(reply.replace("%d", "12345"), PORTS))
                .isEqualTo(reply.replace("%d", "40000"));
    }
}
