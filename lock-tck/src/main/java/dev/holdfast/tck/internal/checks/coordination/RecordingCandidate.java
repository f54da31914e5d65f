package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.Candidate;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Expect;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A candidate in a check's election, which records its callbacks. */
final class RecordingCandidate implements Candidate {
    private static final Candidate NO_OP = _ -> {};

    private final String waiterName;
    private final Candidate delegate;
    private final List<Hold> terms = new CopyOnWriteArrayList<>();
    private final List<String> calls = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Election> election = new CompletableFuture<>();

    private RecordingCandidate(String waiterName, Candidate delegate) {
        this.waiterName = waiterName;
        this.delegate = delegate;
    }

    /** Joins the election, and returns immediately. */
    static RecordingCandidate join(String waiterName, TestClient client, Candidate delegate) {
        RecordingCandidate candidate = new RecordingCandidate(waiterName, delegate);
        candidate.election.complete(client.locks().elect(TestClient.NAME, candidate));
        return candidate;
    }

    static RecordingCandidate startLeader(CheckScope scope, TestClient client) throws Exception {
        return startLeader(scope, client, NO_OP);
    }

    /** Joins an election that has no leader, and returns once elected. */
    static RecordingCandidate startLeader(CheckScope scope, TestClient client, Candidate delegate) throws Exception {
        RecordingCandidate leader = join("The first candidate", client, delegate);
        leader.awaitTerm(1, scope.timing.grantTimeout());
        return leader;
    }

    static RecordingCandidate startFollower(CheckScope scope, String waiterName, TestClient client) throws Exception {
        return startFollower(scope, waiterName, client, NO_OP);
    }

    /** Joins an election that has a leader, and returns once the store has queued the claim. */
    static RecordingCandidate startFollower(CheckScope scope, String waiterName, TestClient client, Candidate delegate)
            throws Exception {
        int queuedBefore = client.calls().queuedCount();
        RecordingCandidate follower = join(waiterName, client, delegate);
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                waiterName + " had not been queued",
                () -> client.calls().queuedCount() > queuedBefore || follower.termCount() > 0);
        follower.assertNeverElected("while another led");
        return follower;
    }

    @Override
    public void onElected(Hold term) throws Exception {
        calls.add("onElected");
        terms.add(term);
        try {
            delegate.onElected(term);
        } finally {
            calls.add("end");
        }
    }

    @Override
    public void onDeposed(Hold term) {
        calls.add(term.isValid() ? "onDeposed of a valid term" : "onDeposed");
        try {
            delegate.onDeposed(term);
        } finally {
            calls.add("end");
        }
    }

    Election election() {
        return election.join();
    }

    int termCount() {
        return terms.size();
    }

    /** Waits for this candidate's term {@code termNumber}, counted from 1, and returns it. */
    Hold awaitTerm(int termNumber, Duration timeout) throws Exception {
        Expect.waitUntil(
                timeout,
                waiterName + " had not been elected for its term " + termNumber,
                () -> terms.size() >= termNumber);
        return terms.get(termNumber - 1);
    }

    void assertNeverElected(String context) {
        Expect.that(terms.isEmpty(), waiterName + " was elected " + context);
    }

    /** Leaves the election, and expects that each term had its two callbacks, one after the other. */
    void closeAndVerifyCallbacks() {
        election().close();
        List<String> expected = terms.stream()
                .flatMap(term -> Stream.of("onElected", "end", "onDeposed", "end"))
                .toList();
        Expect.equal(waiterName + "'s list of callbacks", calls, expected);
    }
}
