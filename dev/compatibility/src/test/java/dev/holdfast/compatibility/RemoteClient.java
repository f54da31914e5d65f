package dev.holdfast.compatibility;

import static dev.holdfast.fixtures.Waits.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;

/** A proxy for a {@code LockClient} in a child JVM. */
record RemoteClient(ClientJvm jvm, String id, String name) {

    /** The ways to hold a lock. */
    enum Kind {
        PLAIN,
        FAIR,
        WRITE,
        READ,
        /** With {@code holdAtMost}. */
        LIMITED,
        /** Through {@code acquireAll}. */
        GROUP,
        /** Acquired as the write lock, and then held as the read lock. */
        DOWNGRADED;

        boolean isHeldShared() {
            return this == READ || this == DOWNGRADED;
        }
    }

    /** A claim as {@code admin()} returns it. */
    record ListedClaim(String lock, String id, String client, String mode, boolean held, Duration age) {}

    /** An attempt that is waiting, has been granted, or has timed out. */
    record Attempt(ClientJvm jvm, String id, String description) {
        boolean isWaiting() {
            return jvm.callForBoolean("is-waiting", id);
        }

        /** Waits for the grant, and fails if the attempt times out. */
        long awaitToken() {
            List<String> token = jvm.call("await-token", id);
            assertThat(token).withFailMessage("%s timed out", description).isNotEmpty();
            return Long.parseLong(token.getFirst());
        }

        /** Waits for the result, and releases the hold if there is one. */
        boolean timesOut() {
            boolean timedOut = jvm.call("await-token", id).isEmpty();
            if (!timedOut) {
                release();
            }
            return timedOut;
        }

        boolean isValid() {
            return jvm.callForBoolean("is-valid", id);
        }

        void release() {
            jvm.call("release", id);
        }
    }

    /** A proxy for an {@code Election}. */
    record Election(ClientJvm jvm, String id) {
        Optional<Long> getTermToken() {
            return jvm.call("term", id).stream().findFirst().map(Long::valueOf);
        }

        Optional<String> getLeaderName() {
            return jvm.call("leader", id).stream().findFirst();
        }

        void stepDown() {
            jvm.call("step-down", id);
        }

        void close() {
            jvm.call("close-election", id);
        }
    }

    /** Starts an attempt, and returns without waiting for it. */
    Attempt requestLock(Kind kind, String lock, Duration timeout) {
        String description = "The %s lock \"%s\" of the %s".formatted(kind, lock, name);
        return new Attempt(jvm, jvm.call("acquire", id, kind, lock, timeout).getFirst(), description);
    }

    Attempt acquire(Kind kind, String lock) {
        Attempt attempt = requestLock(kind, lock, TIMEOUT);
        assertThat(attempt.awaitToken()).isPositive();
        return attempt;
    }

    /** Returns the token. */
    long acquireAndRelease(Kind kind, String lock) {
        Attempt attempt = requestLock(kind, lock, TIMEOUT);
        long token = attempt.awaitToken();
        attempt.release();
        return token;
    }

    /** Starts an attempt, and returns without waiting for it. */
    Attempt requestPermit(String semaphore, int permitCount, Duration timeout) {
        String description = "The permit of \"%s\" of the %s".formatted(semaphore, name);
        return new Attempt(
                jvm,
                jvm.call("acquire-permit", id, semaphore, permitCount, timeout).getFirst(),
                description);
    }

    Election joinElection(String election) {
        return new Election(jvm, jvm.call("elect", id, election).getFirst());
    }

    /** Calls {@code tryStart}, ends the run, and returns whether it started. */
    boolean runSlot(String job, Instant slot) {
        return jvm.callForBoolean("run-slot", id, job, slot);
    }

    /** Calls {@code tryStartAfter}, ends the run, and returns whether it started. */
    boolean runAfterGap(String job, Duration gap) {
        return jvm.callForBoolean("run-after-gap", id, job, gap);
    }

    /** Returns whether the work ran. If {@code fail} is true, the work throws. */
    boolean runUntilDone(String job, Instant slot, boolean fail) {
        return jvm.callForBoolean("run-until-done", id, job, slot, fail);
    }

    Optional<Instant> getLastStart(String job) {
        return jvm.call("last-start", id, job).stream().findFirst().map(Instant::parse);
    }

    /** Returns whether the fence accepts {@code token}. */
    boolean checkFence(String databaseUrl, String resource, long token, boolean strict) {
        return jvm.callForBoolean(strict ? "check-fence-strictly" : "check-fence", databaseUrl, resource, token);
    }

    List<ListedClaim> inspect(String lock) {
        return parseClaims(jvm.call("inspect", id, lock));
    }

    List<ListedClaim> list(String prefix) {
        return parseClaims(jvm.call("list", id, prefix));
    }

    boolean forceRelease(ListedClaim claim) {
        return jvm.callForBoolean("force-release", id, claim.lock(), claim.id());
    }

    private static List<ListedClaim> parseClaims(List<String> fields) {
        return fields.stream()
                .gather(Gatherers.windowFixed(6))
                .map(claim -> new ListedClaim(
                        claim.get(0),
                        claim.get(1),
                        claim.get(2),
                        claim.get(3),
                        Boolean.parseBoolean(claim.get(4)),
                        Duration.parse(claim.get(5))))
                .toList();
    }
}
