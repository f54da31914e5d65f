package com.example.client;

import com.example.client.Attempt.Grant;
import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedJob;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.jdbc.JdbcFence;
import dev.holdfast.postgresql.PostgresFence;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;

/** Adds the commands that need the API of 0.2.0: jobs, semaphores, elections, moves and the strict fence check. */
class CoordinationProgram extends LockProgram {
    private final List<Election> elections = new ArrayList<>();

    private static final class WorkFailedException extends RuntimeException {}

    @Override
    List<?> execute(String[] request) throws Exception {
        return switch (request[0]) {
            case "connect-moving" -> connect(request[1], parseOptions(request).withMovingFrom(request[5]));
            case "run-slot" -> closeRun(getJob(request).tryStart(Instant.parse(request[3])));
            case "run-after-gap" -> closeRun(getJob(request).tryStartAfter(Duration.parse(request[3])));
            case "run-until-done" ->
                List.of(runUntilDone(getJob(request), Instant.parse(request[3]), Boolean.parseBoolean(request[4])));
            case "last-start" ->
                getClient(request).admin().lastStart(request[2]).stream().toList();
            case "acquire-permit" -> {
                DistributedSemaphore semaphore = getClient(request).semaphore(request[2], Integer.parseInt(request[3]));
                yield startAttempt(() -> new Grant(semaphore.acquire(Duration.parse(request[4]))));
            }
            case "elect" -> {
                elections.add(getClient(request).elect(request[2], _ -> {}));
                yield List.of(elections.size() - 1);
            }
            case "term" -> getElection(request).term().map(Hold::token).stream().toList();
            case "leader" ->
                getElection(request).leader().map(ClaimInfo::clientName).stream()
                        .toList();
            case "step-down" -> {
                getElection(request).stepDown();
                yield List.of();
            }
            case "close-election" -> {
                getElection(request).close();
                yield List.of();
            }
            case "check-fence-strictly" -> checkFenceStrictly(request);
            default -> super.execute(request);
        };
    }

    private DistributedJob getJob(String[] request) {
        return getClient(request).job(request[2]);
    }

    private Election getElection(String[] request) {
        return elections.get(Integer.parseInt(request[1]));
    }

    /** Ends {@code run}, and responds whether it had started. */
    private static List<Boolean> closeRun(Optional<Hold> run) {
        run.ifPresent(Hold::close);
        return List.of(run.isPresent());
    }

    /** Returns whether the work ran. If {@code fail} is true, the work throws and leaves {@code slot} undone. */
    private static boolean runUntilDone(DistributedJob job, Instant slot, boolean fail) throws InterruptedException {
        try {
            return job.runUntilDone(slot, Duration.ofMinutes(1), _ -> {
                if (fail) {
                    throw new WorkFailedException();
                }
            });
        } catch (WorkFailedException _) {
            return true;
        }
    }

    private static List<Boolean> checkFenceStrictly(String[] request) throws SQLException {
        if (request[1].startsWith("jdbc:postgresql:")) {
            PGSimpleDataSource database = new PGSimpleDataSource();
            database.setUrl(request[1]);
            return checkFence(database, PostgresFence.on(database)::checkStrictly, request);
        }
        DataSource database = createMySqlDataSource(request[1]);
        return checkFence(database, JdbcFence.on(database)::checkStrictly, request);
    }
}
