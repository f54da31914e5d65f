package dev.holdfast.jdbc;

import static dev.holdfast.jdbc.Sandbox.WAIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.tck.TcpRelay;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Open connections that go silent for good while new ones work, with the default lease and store timeout. */
@Tag("slow")
@Execution(ExecutionMode.CONCURRENT)
class SilentConnectionTest {
    private static final LockOptions DEFAULTS = LockOptions.defaults();

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final TcpRelay relay = sandbox.own(TcpRelay.to(sandbox.server.address()));

    @ParameterizedTest
    @ValueSource(strings = {"url", "hikari", "druid"})
    void optimisticHoldSurvivesUnresponsiveConnections(String sourceType) throws Exception {
        LockClient client = sandbox.connect("optimistic", sourceType, sandbox.urlVia(relay), 60, DEFAULTS);
        sandbox.own(relay::reset);
        try (Hold hold = client.lock("job").acquire(WAIT)) {
            relay.silenceOpenConnections();

            assertThat(sandbox.connect("optimistic").lock("job").tryAcquire(DEFAULTS.lease()))
                    .isEmpty();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"url", "hikari"})
    void pessimisticHoldIsInvalidBeforeNextGrantAndClientRecovers(String sourceType) throws Exception {
        LockClient client = sandbox.connect("pessimistic", sourceType, sandbox.urlVia(relay), 60, DEFAULTS);
        sandbox.own(relay::reset);
        client.acquireAll(IntStream.range(0, 50).mapToObj(i -> "name" + i).toList(), WAIT)
                .close();
        Hold hold = client.lock("job").acquire(WAIT);
        relay.silenceOpenConnections();

        client.lock("other")
                .acquire(DEFAULTS.lease().multipliedBy(2).dividedBy(3))
                .close();
        try (Hold next = sandbox.connect("pessimistic").lock("job").acquire(WAIT)) {
            assertThat(hold.isValid()).isFalse();
        }
    }
}
