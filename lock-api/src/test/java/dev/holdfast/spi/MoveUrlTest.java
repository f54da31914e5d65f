package dev.holdfast.spi;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;

class MoveUrlTest {

    @Property(seed = "1", tries = 200)
    void parseIgnoresWhitespaceAndCase(
            @ForAll boolean isMove,
            @ForAll @LongRange(min = 1, max = MoveUrl.MAX_TOKEN_OFFSET) long tokenOffset,
            @ForAll @Chars({' ', '\t'}) @StringLength(max = 2) String space) {
        MoveUrl url = MoveUrl.parse(String.join(
                space, "", isMove ? "Move" : "SHIFT", ":", "" + tokenOffset, ":", "REDIS://u:p@h:1/2?a=b", ""));

        assertThat(url.isMove()).isEqualTo(isMove);
        assertThat(url.tokenOffset()).isEqualTo(tokenOffset);
        assertThat(url.target().withSecrets()).isEqualTo("redis://u:p@h:1/2?a=b");
    }

    @Property(seed = "1", tries = 500)
    void malformedOffsetNeverRevealsPassword(
            @ForAll @Chars({':', '1', '0', ' ', '/', 'x', '@', '?', '-'}) @StringLength(max = 6) String offsetText) {
        String output;
        try {
            output = MoveUrl.parse("move:" + offsetText + "redis://u:secret@h").toString();
        } catch (IllegalArgumentException e) {
            output = e.getMessage();
        }
        assertThat(output).doesNotContain("secret");
    }
}
