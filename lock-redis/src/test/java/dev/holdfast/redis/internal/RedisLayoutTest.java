package dev.holdfast.redis.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.redis.common.KeyLayout;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import redis.clients.jedis.util.JedisClusterCRC16;

class RedisLayoutTest {

    /** These are frozen: a release that changed them would not exclude an earlier one. */
    @Example
    void keysMatchLayoutVersionOne() {
        RedisLayout layout = new RedisLayout("a:{b} \u00e9");
        // CRC-32's published check value for these digits is 0xCBF43926, and 0x26 is 38.
        RedisLayout.Bucket bucket = layout.getBucket("123456789");
        assertThat(bucket.getLockKey("123456789")).isEqualTo("holdfast:a%3A%7Bb%7D+%C3%A9:{38}:lock:123456789");
        assertThat(bucket.counterKey()).isEqualTo("holdfast:a%3A%7Bb%7D+%C3%A9:{38}:token");
        assertThat(new RedisLayout("").getFormat()).isEqualTo(new KeyLayout.Format("holdfast::", "}:lock:", "1"));
    }

    /** Renewals are grouped by slot, and each group draws its tokens from one counter. */
    @Example
    void bucketsHaveDistinctSlots() {
        assertThat(new RedisLayout("").getAllSlots()).hasSize(256).doesNotHaveDuplicates();
    }

    @Property(tries = 200)
    void lockKeyAndCounterShareSlot(@ForAll("texts") String namespace, @ForAll("texts") String name) {
        RedisLayout.Bucket bucket = new RedisLayout(namespace).getBucket(name);
        assertThat(JedisClusterCRC16.getSlot(bucket.getLockKey(name))).isEqualTo(bucket.slot());
    }

    @Property(tries = 200)
    void namespacesHaveDisjointKeyPrefixes(
            @ForAll("texts") String namespace, @ForAll("texts") String more, @ForAll("texts") String name) {
        assertThat(new RedisLayout(namespace + more).getBucket(name).getLockKey(name))
                .doesNotStartWith(new RedisLayout(namespace).getFormat().root());
    }

    @Provide
    Arbitrary<String> texts() {
        return newSpecialCharacterTexts();
    }

    /** Text made of what means something in a key, a pattern, a record or Lua. */
    static Arbitrary<String> newSpecialCharacterTexts() {
        return Arbitraries.of(
                        "a",
                        "A",
                        " ",
                        ".",
                        " . ",
                        ":",
                        "{",
                        "}",
                        "}:lock:",
                        "*",
                        "?",
                        "[",
                        "]",
                        "\\",
                        "%",
                        "+",
                        "'",
                        "\n",
                        "\0",
                        "\u00e9",
                        "\ud83d\udd12")
                .list()
                .ofMinSize(1)
                .ofMaxSize(6)
                .map(parts -> String.join("", parts));
    }
}
