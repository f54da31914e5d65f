package dev.holdfast.zookeeper.internal.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockMode;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.layout.PathSegments;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.UniqueElements;
import org.apache.curator.framework.recipes.locks.LockInternals;
import org.apache.curator.framework.recipes.locks.StandardLockInternalsDriver;
import org.apache.zookeeper.common.PathUtils;

class FormatsTest {

    @Provide
    Arbitrary<String> texts() {
        Arbitrary<String> anyCharacter = Arbitraries.oneOf(
                        Arbitraries.integers().between(0, 0xff),
                        Arbitraries.integers().between(0x100, 0xd7ff),
                        Arbitraries.integers().between(0xe000, Character.MAX_CODE_POINT))
                .map(Character::toString);
        Arbitrary<String> specialText = Arbitraries.of(".", "/", "%", "%2F", "@", "+", " ", "a", "read ", "lock-");
        return Arbitraries.oneOf(anyCharacter, specialText)
                .list()
                .ofMinSize(1)
                .ofMaxSize(12)
                .map(parts -> String.join("", parts));
    }

    @Provide
    Arbitrary<String> ids() {
        return Arbitraries.of("a", "7", "-", "lock-", "-read-", "-write-lock-")
                .list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .map(parts -> String.join("", parts));
    }

    @Property
    void encodeProducesValidSegmentThatRoundTrips(@ForAll("texts") String name) {
        String segment = PathSegments.encode(name);

        PathUtils.validatePath("/" + segment);
        assertThat(segment).doesNotContain("/").doesNotStartWith(".").doesNotStartWith("@");
        assertThat(PathSegments.decode(segment)).contains(name);
    }

    @Example
    void encodeEscapesOnlyReservedCharacters() {
        for (int c = 0; c <= 0x10100; c++) {
            if (c < Character.MIN_SURROGATE || c > Character.MAX_SURROGATE) {
                String name = "a" + Character.toString(c);
                boolean unescaped = c != '/' && c != '%' && isLegal(name);
                assertThat(PathSegments.encode(name).equals(name))
                        .as("U+%04X", c)
                        .isEqualTo(unescaped);
            }
        }
    }

    @Property
    void decodeAcceptsOnlyCanonicalSegments(@ForAll("texts") String segment) {
        PathSegments.decode(segment)
                .ifPresent(name -> assertThat(PathSegments.encode(name)).isEqualTo(segment));
    }

    @Property
    void namespaceAndNamePathsNeverCollide(@ForAll("texts") String a, @ForAll("texts") String b) {
        assertThat(List.of(
                        new ZooKeeperLayout("/r", a, false).lockPath(b),
                        new ZooKeeperLayout("/r", a, false).locksPath(),
                        new ZooKeeperLayout("/r", "", false).lockPath("@" + a),
                        new ZooKeeperLayout("/r", "", false).lockPath("@" + a + "/" + b),
                        new ZooKeeperLayout("/r", a + "/" + b, false).locksPath()))
                .doesNotHaveDuplicates();
    }

    @Property
    void contenderNameRoundTrips(
            @ForAll("ids") String id, @ForAll LockMode mode, @ForAll @IntRange(min = 0) int sequence) {
        String node = node(id, mode, sequence);

        assertThat(Contender.parse(node)).contains(new Contender(node, id, mode, sequence));
    }

    @Property
    void negativeSequenceIsOverflowed(@ForAll @IntRange(min = Integer.MIN_VALUE, max = -1) int sequence) {
        assertThat(Contender.parse(node("a", LockMode.SHARED, sequence))
                        .orElseThrow()
                        .isOverflowed())
                .isTrue();
    }

    @Property
    void parseRejectsOtherNodeNames(@ForAll("texts") String node) {
        Assume.that(!node.matches("(?s).*lock-[-+\\p{Nd}].{9,}"));

        assertThat(Contender.parse(node)).isEmpty();
    }

    @Property(tries = 200)
    void queueOrderMatchesCurator(
            @ForAll @UniqueElements @Size(max = 20) List<@IntRange(min = 0) Integer> sequences,
            @ForAll("ids") String id) {
        List<String> nodes = sequences.stream()
                .map(n -> n % 3 == 2
                        ? String.format(Locale.ROOT, "_c_%s-lock-%010d", new UUID(n, n), n)
                        : node(id, n % 3 == 0 ? LockMode.SHARED : LockMode.EXCLUSIVE, n))
                .toList();

        assertThat(LockQueue.ofNodes(nodes).contenders())
                .map(Contender::nodeName)
                .isEqualTo(LockInternals.getSortedChildren("lock-", new StandardLockInternalsDriver(), nodes));
    }

    @Property
    void claimDataRoundTrips(@ForAll LockMode mode, @ForAll("texts") String clientName) {
        Contender writer = Contender.parse("a-write-lock-0000000001").orElseThrow();
        ClaimData data = new ClaimData(mode, clientName);

        assertThat(ClaimData.decode(writer, data.encode())).isEqualTo(data);
    }

    @Property
    void curatorNodeIsExclusiveForAnyData(@ForAll("texts") String data) {
        Contender mutex = Contender.parse("_c_1f-lock-0000000001").orElseThrow();

        assertThat(ClaimData.decode(mutex, data.getBytes(UTF_8)).mode()).isEqualTo(LockMode.EXCLUSIVE);
    }

    private static String node(String id, LockMode mode, int sequence) {
        return Contender.formatPrefix(id, mode) + String.format(Locale.ROOT, "%010d", sequence);
    }

    private static boolean isLegal(String segment) {
        try {
            PathUtils.validatePath("/" + segment);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
