package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisReplicas;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Redis-specific behaviour of marks. The kit checks the rest. */
class MarksTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    private static RedisServer server;

    @AutoClose
    private static StoreHarness harness;

    private static Marks marks;

    @BeforeAll
    static void start() {
        server = RedisServer.start();
        sendCommand(server, "ACL SETUSER locks on >secret &holdfast:* " + AccessTest.MIN_PERMISSIONS);
        harness = new StoreHarness("redis://locks:secret@" + server.hostAndPort());
        marks = getMarks(harness);
    }

    private static Marks getMarks(StoreHarness store) {
        return store.getStore().marks().orElseThrow();
    }

    private static long getTtlMillis(String key) {
        return Long.parseLong(server.send("PTTL holdfast::mark:" + key).substring(1));
    }

    @Test
    void raiseComparesValuesBeyondDoublePrecision() {
        assertThat(marks.raise("wide", 9, HOUR).value()).isZero();
        assertThat(marks.raise("wide", Long.MAX_VALUE - 1, HOUR).value()).isEqualTo(9);
        assertThat(marks.raise("wide", Long.MAX_VALUE - 2, HOUR).value()).isEqualTo(Long.MAX_VALUE - 1);
        assertThat(marks.raise("wide", Long.MAX_VALUE, HOUR).value()).isEqualTo(Long.MAX_VALUE - 1);
        assertThat(marks.raise("wide", 99, HOUR).value()).isEqualTo(Long.MAX_VALUE);
        assertThat(marks.read("wide").value()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void raiseKeepsLongestRetention() {
        marks.raise("kept", 5, Duration.ofMinutes(10));
        marks.raise("kept", 1, HOUR);
        marks.raise("kept", 6, Duration.ofMillis(1));
        assertThat(getTtlMillis("kept")).isBetween(HOUR.minusMinutes(5).toMillis(), HOUR.toMillis());

        marks.raise("kept", 1, Marks.FOREVER);
        marks.raise("kept", 7, HOUR);
        assertThat(getTtlMillis("kept")).isEqualTo(-1);
        assertThat(marks.read("kept").value()).isEqualTo(7);
    }

    @Test
    void readCreatesNoKeyAndListSkipsMarks() {
        assertThat(marks.read("absent").value()).isZero();
        assertThat(getTtlMillis("absent")).isEqualTo(-2);

        marks.raise("{1}:lock:a", 1, HOUR);
        assertThat(sendCommand(server, "KEYS holdfast::{*}:lock:*")).isEmpty();
        assertThat(harness.getStore().list("", 10)).isEmpty();
    }

    @Test
    void raiseRejectsForeignValueWithoutChangingIt() {
        for (String foreign : List.of("text", "007", "9223372036854775808")) {
            sendCommand(server, "SET holdfast::mark:foreign " + foreign);
            assertThatExceptionOfType(StoreException.class)
                    .isThrownBy(() -> marks.raise("foreign", 1_000_000, HOUR))
                    .withMessageContaining("did not write")
                    .matches(failure -> !failure.isTransient());
            assertThat(sendCommand(server, "GET holdfast::mark:foreign")).contains(foreign);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"+info", "-info -wait"})
    void replicaRejectsMarksAndInspect(String permissions) {
        String user = "--user locks on >secret &holdfast:* " + AccessTest.MIN_PERMISSIONS + " " + permissions;
        try (RedisReplicas group = RedisReplicas.start(1, user.split(" "));
                StoreHarness onPrimary = new StoreHarness(group.primary().url().replace("://", "://locks:secret@"));
                StoreHarness onReplica =
                        new StoreHarness(group.replicas().get(0).url().replace("://", "://locks:secret@"))) {
            assertThat(getMarks(onPrimary).raise("a", 1, HOUR).value()).isZero();
            assertThat(getMarks(onPrimary).read("a").value()).isOne();
            onPrimary.claim("a", State.HELD);
            group.awaitReplication();
            List<ThrowingCallable> calls = List.of(
                    () -> getMarks(onReplica).read("a"),
                    () -> getMarks(onReplica).raise("a", 1, HOUR),
                    () -> onReplica.getStore().inspect("a"));
            for (ThrowingCallable call : calls) {
                assertThatExceptionOfType(StoreException.class)
                        .isThrownBy(call)
                        .withMessageContaining("replica")
                        .matches(StoreException::isTransient);
            }
            assertThat(onReplica.getStore().list("", 10)).hasSize(1);
        }
    }

    @Test
    void raiseRequiresReplicaAckEvenIfValueIsUnchanged() {
        try (RedisReplicas group = RedisReplicas.start(1);
                StoreHarness unreplicated = new StoreHarness(group.primary().url());
                StoreHarness replicated =
                        new StoreHarness(group.primary().url() + "?replicas=1", Duration.ofSeconds(2))) {
            group.awaitReplication();
            assertThat(getMarks(replicated).raise("a", 1, HOUR).value()).isZero();

            RedisGroup.freezeReplica(group.primary(), group.replicas().get(0));
            getMarks(unreplicated).raise("a", 3, Marks.FOREVER);

            assertThatExceptionOfType(StoreException.class)
                    .isThrownBy(() -> getMarks(replicated).raise("a", 2, HOUR))
                    .withMessageContaining("0 of the 1 required replicas")
                    .matches(StoreException::mayHaveTakenEffect);
            assertThat(getMarks(replicated).read("a").value()).isEqualTo(3);
        }
    }
}
