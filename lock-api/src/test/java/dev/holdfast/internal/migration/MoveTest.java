package dev.holdfast.internal.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.Moves;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Migration through the public API, with valid and invalid settings. */
class MoveTest {
    private static final LockOptions DEFAULTS = LockOptions.defaults();

    private final String oldUrl = "memory:" + UUID.randomUUID();
    private final String newUrl = "memory:" + UUID.randomUUID();
    private final List<LockClient> clients = new ArrayList<>();

    @AfterEach
    void close() {
        clients.forEach(LockClient::close);
    }

    private LockClient connect(String url, String fromUrl) {
        clients.add(Locks.connect(url, DEFAULTS.withMovingFrom(fromUrl)));
        return clients.getLast();
    }

    private LockClient connectPlain(String url) {
        return connect(url, "");
    }

    private LockClient connectMove(long offset) {
        return connect("move:" + offset + ":" + newUrl, oldUrl);
    }

    private LockClient connectShift(long offset) {
        return connectPlain("shift:" + offset + ":" + newUrl);
    }

    private static long acquireToken(LockClient client) {
        try (Hold hold = client.lock("a").tryAcquire().orElseThrow()) {
            return hold.token();
        }
    }

    @Test
    void tokensIncreaseAcrossRollbackCutOverAndSecondMove() {
        long offset = Moves.plan(oldUrl, newUrl, DEFAULTS);
        LockClient oldClient = connectPlain(oldUrl);
        LockClient moveClient = connectMove(offset);
        LockClient shiftClient = connectShift(offset);
        List<Long> tokens = new ArrayList<>(List.of(
                acquireToken(oldClient), acquireToken(moveClient), acquireToken(oldClient), acquireToken(moveClient)));
        assertThat(shiftClient.admin().check().warnings()).noneMatch(warning -> warning.contains("N"));
        assertThat(moveClient.admin().check().server()).endsWith("before the cut-over");
        tokens.addAll(List.of(acquireToken(shiftClient), acquireToken(moveClient), acquireToken(shiftClient)));
        assertThat(moveClient.admin().check().server()).endsWith("after the cut-over");

        String shiftUrl = "shift:" + offset + ":" + newUrl;
        long reverseOffset = Moves.plan(shiftUrl, oldUrl, DEFAULTS);
        tokens.add(acquireToken(connect("move:" + reverseOffset + ":" + oldUrl, shiftUrl)));
        tokens.add(acquireToken(connectPlain("shift:" + reverseOffset + ":" + oldUrl)));
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void planAboveExceedsGivenTokenAndEarlierOffset() {
        long highestSeenToken = 460_000_000_000_000_000L;
        long offset = Moves.planAbove(highestSeenToken, newUrl, DEFAULTS);
        assertThat(acquireToken(connectShift(offset))).isGreaterThan(highestSeenToken);
        assertThat(Moves.planAbove(1, newUrl, DEFAULTS)).isGreaterThan(offset);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Moves.planAbove(Long.MAX_VALUE, newUrl, DEFAULTS))
                .withMessageContaining("overflow");
    }

    @Test
    void acquireFailsWhenOffsetIsTooLow() throws InterruptedException {
        LockClient oldClient = connectPlain(oldUrl);
        for (int i = 0; i < 5; i++) {
            acquireToken(oldClient);
        }
        assertThatThrownBy(() -> acquireToken(connectMove(1)))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("too small");

        // The refused claim is released in the background.
        connectMove(1_000).lock("a").acquire(Duration.ofSeconds(30)).close();
        assertThatThrownBy(() -> acquireToken(connectShift(999))).hasMessageContaining("has been used with 1000");
        assertThat(connectShift(999).admin().check().warnings()).anyMatch(warning -> warning.contains("too low"));
        assertThat(connectShift(2_000).admin().check().warnings()).anyMatch(warning -> warning.contains("a repair"));
        assertThat(connectMove(1_000).admin().check().server()).endsWith("before the cut-over");
    }

    @Test
    void checkWarnsOfMissingShiftPrefix() {
        acquireToken(connectShift(1_000));

        assertThat(connectPlain(newUrl).admin().check().warnings())
                .anyMatch(warning -> warning.contains("shift:1000:"));
        assertThat(connectShift(1_000).admin().check().warnings()).noneMatch(warning -> warning.contains("shift"));
        assertThat(connectMove(1_000).admin().check().warnings()).noneMatch(warning -> warning.contains("shift"));
    }

    @Test
    void checkWarnsWhenMoveOffsetExceedsShiftMark() {
        acquireToken(connectShift(1_000));

        assertThat(connectMove(2_000).admin().check().warnings())
                .anyMatch(warning -> warning.contains("shifted by 1000"));
    }

    @Test
    void oldStoreShiftMarkCausesWarningButNoCutOver() {
        acquireToken(connectPlain("shift:5000:" + oldUrl));

        assertThat(connectMove(1_000).admin().check().warnings()).anyMatch(warning -> warning.contains("shift:5000:"));
        assertThat(connectMove(1_000).admin().check().server()).endsWith("before the cut-over");
    }

    @Test
    void inspectOmitsOwnHoldThatOneStoreRemoved() {
        LockClient moveClient = connectMove(1_000);
        Hold hold = moveClient.lock("a").tryAcquire().orElseThrow();
        connectPlain(oldUrl)
                .admin()
                .forceRelease(
                        "a",
                        moveClient.admin().inspect("a").holders().getFirst().id());

        assertThat(moveClient.admin().inspect("a").holders()).isEmpty();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void namespaceInNewUrlDoesNotApplyToOldStore() {
        LockClient moveClient = connect(" MOVE: 1000 :" + oldUrl + "?namespace=new", oldUrl);
        try (Hold hold = moveClient.lock("a").tryAcquire().orElseThrow()) {
            assertThat(connectPlain(oldUrl).lock("a").tryAcquire()).isEmpty();
            assertThat(connectPlain(oldUrl + "?namespace=new").lock("a").tryAcquire())
                    .isEmpty();
            assertThat(moveClient.admin().list("", 9))
                    .singleElement()
                    .satisfies(lock -> assertThat(lock.holders()).hasSize(1));
        }
    }

    @Test
    void planAndCheckDetectTwoUrlsOfSameStore() {
        String aliasUrl = oldUrl.replace("memory:", "memory://");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Moves.plan(oldUrl, aliasUrl, DEFAULTS))
                .withMessageContaining("same store");
        assertThat(connect("move:1000:" + aliasUrl, oldUrl).admin().check().warnings())
                .anyMatch(warning -> warning.contains("same store"));
    }

    @Test
    void jobStartIsCopiedFromOldStoreToNewStore() {
        Duration week = Duration.ofDays(7);
        connectPlain(oldUrl).job("weekly").tryStartAfter(week).orElseThrow().close();

        assertThat(connectMove(1_000).job("weekly").tryStartAfter(week)).isEmpty();
        assertThat(connectShift(1_000).job("weekly").tryStartAfter(week)).isEmpty();
    }

    @Test
    void connectReadsFromUrlFromSystemProperty() {
        System.setProperty("holdfast.from-url", oldUrl);
        try (Hold hold =
                connectPlain("move:1000:" + newUrl).lock("a").tryAcquire().orElseThrow()) {
            assertThat(connectPlain(oldUrl).lock("a").tryAcquire()).isEmpty();
        } finally {
            System.clearProperty("holdfast.from-url");
        }
    }

    @Test
    void isMovingIsTrueOnlyForPrefixedUrls() {
        assertThat(connectPlain(oldUrl).admin().isMoving()).isFalse();
        assertThat(connectMove(1_000).admin().isMoving()).isTrue();
        assertThat(connectShift(1_000).admin().isMoving()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "move:redis://:secret@h, memory:x, move:N:URL",
        "shift::memory:, '', shift:N:URL",
        "shift:1e15:memory:, '', digits alone",
        "shift:-5:memory:, '', digits alone",
        "shift:5:, '', shift:N:URL",
        "shift:0:memory:, '', from 1 to",
        "shift:99999999999999999999:memory:, '', overflow",
        "move:5:memory:, '', HOLDFAST_FROM_URL",
        "move:5:shift:4:redis://:secret@h, memory:x, do not nest",
        "move:5:memory:, move:4:redis://:secret@h, Finish that move",
        "move:5:memory:x, memory:x, same store",
        "move:5:memory:, redis://:secret@h, lock-redis",
        "memory:, redis://:secret@h, Add the prefix"
    })
    void connectWithInvalidMoveUrlReportsCauseWithoutPassword(String url, String fromUrl, String expectedMessage) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> connect(url, fromUrl))
                .withMessageContaining(expectedMessage)
                .withMessageNotContaining("secret");
    }
}
