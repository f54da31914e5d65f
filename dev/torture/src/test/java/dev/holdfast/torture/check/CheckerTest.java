package dev.holdfast.torture.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.FaultEffect.DropScope;
import dev.holdfast.torture.model.Workload;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckerTest {
    private static final String LOCK = SyntheticHistory.LOCK;

    private final SyntheticHistory history = new SyntheticHistory(false);
    private final List<Event> events = history.events;

    @Test
    void acceptsSequentialWritersAndConcurrentReaders() {
        addWrite(addExclusive("a", 0, 10, 256), 1, true);
        addHold("a", false, 11, 30, 256);
        addHold("b", false, 15, 25, 512);
        addWrite(addExclusive("b", 31, 40, 768), 2, true);
        assertThat(findViolations()).isEmpty();
    }

    @Test
    void reportsOverlappingWriters() {
        addExclusive("a", 0, 10, 256);
        addExclusive("b", 9, 20, 512);
        assertThat(findViolations()).containsExactly(Kind.OVERLAP);
    }

    @Test
    void reportsWriterOverlappingEarlierReader() {
        addHold("a", false, 0, 50, 256);
        addHold("b", false, 1, 2, 512);
        addExclusive("b", 10, 20, 768);
        assertThat(findViolations()).containsExactly(Kind.OVERLAP);
    }

    @Test
    void ignoresGrantNeverObservedValid() {
        addExclusive("a", 0, 10, 512);
        events.add(new Event.Granted(-200, 5, "b", "late", LOCK, true, 256));
        assertThat(findViolations()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"ALL,b,other", "CLIENT,a,other", "LOCK,b,orders"})
    void attributesOverlapToFaultThatDroppedOlderClaim(DropScope dropScope, String client, String lock) {
        addExclusive("a", 0, 60, 256);
        addDroppingFault(10, 20, dropScope, client, lock);
        addExclusive("b", 15, 60, 512);
        addRecovery();
        assertThat(findViolations()).isEmpty();
        assertThat(Checker.check(events).expectedAnomalies()).containsExactly(Map.entry(Fault.RESET_CONNECTIONS, 1L));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "the fault drops nothing,         NONE,      a, orders,  0, 15,  60",
        "it drops only the newer claim,   CLIENT,    b, orders,  0, 15,  60",
        "it drops another lock's claims,  LOCK,      a, other,   0, 15,  60",
        "the overlap began before it,     ALL,       a, orders,  0,  5,  60",
        "the claim was made after it,     ALL,       a, orders, 21, 25,  60",
        "the overlap exceeds one lease,   ALL,       a, orders,  0, 15, 121"
    })
    void reportsOverlapNotExplainedByFault(
            String reason, DropScope dropScope, String client, String lock, long first, long second, long endNanos) {
        addExclusive("a", first, endNanos, 256);
        addDroppingFault(10, 20, dropScope, client, lock);
        addExclusive("b", second, endNanos, 512);
        addRecovery();
        assertThat(findViolations()).containsExactly(Kind.OVERLAP);
    }

    @Test
    void attributesLocalHandOffOfDroppedClaimToFault() {
        addExclusive("a", 0, 21, 256);
        addDroppingFault(10, 20, DropScope.ALL, "a", LOCK);
        addExclusive("b", 22, 23, 512);
        addExclusive("a", 24, 25, 257);
        addRecovery();
        assertThat(findViolations()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"true,true,256", "true,true,512", "true,false,511", "false,true,512"})
    void reportsNonIncreasingToken(boolean firstExclusive, boolean secondExclusive, long token) {
        addHold("a", firstExclusive, 0, 10, 512);
        addHold("b", secondExclusive, 11, 20, token);
        assertThat(findViolations()).containsExactly(Kind.TOKEN_ORDER);
    }

    @Test
    void reportsTokenResetAfterFaultThatOnlyDropsClaims() {
        addExclusive("a", 0, 5, 512);
        addDroppingFault(10, 20, DropScope.ALL, "a", LOCK);
        addExclusive("b", 21, 22, 256);
        addRecovery();
        assertThat(findViolations()).containsExactly(Kind.TOKEN_ORDER);
    }

    @Test
    void acceptsOneTokenResetPerResettingFault() {
        addWrite(addExclusive("a", 0, 30, 1024), 1, true);
        addEpisode(10, 20, FaultEffect.RESETS_TOKENS, "a", LOCK);
        addWrite(addExclusive("b", 21, 22, 512), 2, true);
        addRecovery();
        assertThat(findViolations()).isEmpty();
        addWrite(addExclusive("b", 40, 41, 256), 3, true);
        assertThat(findViolations()).containsExactly(Kind.TOKEN_ORDER, Kind.STALE_WRITE);
    }

    @Test
    void attributesOverlapToEitherConcurrentFault() {
        addExclusive("a", 0, 60, 256);
        addDroppingFault(10, 20, DropScope.NONE, "b", LOCK);
        addExclusive("b", 15, 60, 512);
        addRecovery();
        assertThat(findViolations()).containsExactly(Kind.OVERLAP);
        history.addFault(Fault.FAIL_OVER, 12, 14, FaultEffect.fenced(DropScope.ALL), "a", LOCK);
        assertThat(findViolations()).isEmpty();
    }

    @Test
    void reportsStaleWriteOnlyIfAccepted() {
        Event.Granted old = addExclusive("a", 0, 10, 256);
        addWrite(addExclusive("b", 11, 20, 512), 1, true);
        addWrite(old, 2, false);
        assertThat(findViolations()).isEmpty();
        addWrite(old, 2, true);
        assertThat(findViolations()).containsExactly(Kind.STALE_WRITE);
    }

    @Test
    void reportsStaleWriteAcceptedWithWrongToken() {
        Event.Granted old = addExclusive("a", 0, 10, 512);
        addWrite(addExclusive("b", 11, 20, 256), 1, true);
        addWrite(old, 2, true);
        assertThat(findViolations()).containsExactly(Kind.TOKEN_ORDER, Kind.STALE_WRITE);
    }

    @Test
    void reportsRefusedWriteOfValidHold() {
        Event.Granted holder = addExclusive("a", 0, 5, 256);
        addWrite(holder, 1, false);
        assertThat(findViolations()).isEmpty();
        events.add(new Event.Valid(15, holder.holdId()));
        assertThat(findViolations()).containsExactly(Kind.VALID_WRITE_REFUSED);
        history.addEpisode(FaultEffect.LOSES_DATA);
        assertThat(findViolations()).isEmpty();
    }

    @Test
    void reportsOverlappingTerms() {
        history.addHold(Workload.ELECTION, "a", true, 0, 10, 256);
        history.addHold(Workload.ELECTION, "b", true, 11, 20, 512);
        assertThat(findViolations()).isEmpty();
        history.addHold(Workload.ELECTION, "a", true, 19, 30, 768);
        assertThat(findViolations()).containsExactly(Kind.TWO_LEADERS);
    }

    @Test
    void reportsExcessPermit() {
        addPermit("a", 0, 30);
        addPermit("a", 1, 10);
        addPermit("b", 11, 30);
        assertThat(findViolations()).isEmpty();
        addPermit("b", 29, 40);
        assertThat(findViolations()).containsExactly(Kind.TOO_MANY_PERMITS);
    }

    @Test
    void acceptsOneExcessPermitPerDroppedClaim() {
        addPermit("a", 0, 60);
        addPermit("b", 1, 60);
        history.addEpisode(FaultEffect.fenced(DropScope.CLIENT));
        addPermit("b", 21, 60);
        assertThat(findViolations()).isEmpty();
        addPermit("a", 22, 60);
        assertThat(findViolations()).containsExactly(Kind.TOO_MANY_PERMITS);
    }

    @Test
    void reportsLostUpdate() {
        addWrite(addExclusive("a", 0, 10, 256), 1, true);
        addWrite(addExclusive("b", 11, 20, 512), 1, true);
        assertThat(findViolations()).containsExactly(Kind.LOST_UPDATE);
    }

    @Test
    void reportsClientWithoutGrantBeforeNextFault() {
        addDroppingFault(10, 20, DropScope.NONE, "a", LOCK);
        addExclusive("b", 30, 31, 256);
        addDroppingFault(40, 50, DropScope.NONE, "a", LOCK);
        addRecovery();
        assertThat(findViolations()).containsExactly(Kind.NO_RECOVERY);
    }

    @Test
    void reportsLeakAndMissingLeakCheck() {
        events.set(1, new Event.Leaked("a", "claims", List.of("one")));
        events.remove(2);
        assertThat(findViolations()).containsExactly(Kind.RESOURCE_LEAK, Kind.RESOURCE_LEAK);
    }

    @Test
    void reportsUnexpectedException() {
        events.add(new Event.Failed("a", "NullPointerException"));
        assertThat(findViolations()).containsExactly(Kind.FAILURE);
    }

    private Event.Granted addExclusive(String client, long startNanos, long endNanos, long token) {
        return addHold(client, true, startNanos, endNanos, token);
    }

    private Event.Granted addHold(String client, boolean exclusive, long startNanos, long endNanos, long token) {
        return history.addHold(client, exclusive, startNanos, endNanos, token);
    }

    private void addPermit(String client, long startNanos, long endNanos) {
        history.addHold(Workload.SEMAPHORE, client, false, startNanos, endNanos, 256 * (startNanos + 1));
    }

    private void addWrite(Event.Granted by, long value, boolean accepted) {
        events.add(new Event.WriteResult(
                new Event.Write(by.holdId(), by.requestNanos(), LOCK, by.token(), value), accepted));
    }

    private void addDroppingFault(long startNanos, long endNanos, DropScope dropScope, String client, String lock) {
        addEpisode(startNanos, endNanos, FaultEffect.fenced(dropScope), client, lock);
    }

    private void addEpisode(long startNanos, long endNanos, FaultEffect effect, String client, String lock) {
        events.add(new Event.HoldPinned("none", client, lock));
        history.addFault(Fault.RESET_CONNECTIONS, startNanos, endNanos, effect, client, lock);
        events.add(new Event.HoldUnpinned(endNanos));
    }

    private void addRecovery() {
        history.addRecovery();
    }

    private List<Kind> findViolations() {
        return history.findViolations();
    }
}
