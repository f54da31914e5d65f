package com.example.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.client.Attempt.Grant;
import com.mysql.cj.jdbc.MysqlDataSource;
import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.Locks;
import dev.holdfast.jdbc.JdbcFence;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * A user's program that is compiled against 0.1.0, and runs unchanged on every later version.
 *
 * <p>It reads one request from each line of standard input, and writes one response line. Both consist of
 * percent-encoded fields separated by spaces. A request starts with the command, and identifies a client or an attempt
 * by its index. A response starts with {@code ok} or {@code failed}.
 */
class LockProgram {
    private final List<LockClient> clients = new ArrayList<>();
    private final List<Attempt> attempts = new ArrayList<>();

    interface FenceCheck {
        void run(Connection transaction, String resource, long token) throws SQLException;
    }

    void main() {
        PrintStream responses = System.out;
        System.setOut(System.err);
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            responses.println(handleRequest(line));
        }
        // End of input means that the test JVM has exited. Non-daemon library threads must not keep this one alive.
        Runtime.getRuntime().halt(0);
    }

    private String handleRequest(String line) {
        String[] request = Stream.of(line.split(" ", -1))
                .map(field -> URLDecoder.decode(field, UTF_8))
                .toArray(String[]::new);
        try {
            return encodeResponse("ok", execute(request));
        } catch (Exception | LinkageError e) {
            e.printStackTrace();
            return encodeResponse("failed", List.of(e));
        }
    }

    /** Executes {@code request}, and returns the fields of the response. */
    List<?> execute(String[] request) throws Exception {
        return switch (request[0]) {
            case "connect" -> connect(request[1], parseOptions(request));
            case "close-clients" -> {
                clients.forEach(LockClient::close);
                clients.clear();
                yield List.of();
            }
            case "acquire" -> {
                LockClient client = getClient(request);
                yield startAttempt(() -> acquire(client, request[2], request[3], Duration.parse(request[4])));
            }
            case "is-waiting" -> List.of(getAttempt(request).isWaiting());
            case "await-token" -> getAttempt(request).awaitToken().stream().toList();
            case "is-valid" -> List.of(getAttempt(request).isValid());
            case "release" -> {
                getAttempt(request).release();
                yield List.of();
            }
            case "inspect" -> describeClaims(List.of(getClient(request).admin().inspect(request[2])));
            case "list" -> describeClaims(getClient(request).admin().list(request[2], 100));
            case "force-release" -> List.of(getClient(request).admin().forceRelease(request[2], request[3]));
            case "check-fence" -> {
                DataSource database = createMySqlDataSource(request[1]);
                yield checkFence(database, JdbcFence.on(database)::check, request);
            }
            default -> throw new IllegalArgumentException("Unknown command: " + request[0]);
        };
    }

    static LockOptions parseOptions(String[] request) {
        return LockOptions.defaults()
                .withClientName(request[2])
                .withNamespace(request[3])
                .withLease(Duration.parse(request[4]))
                .withStoreTimeout(Duration.ofSeconds(20));
    }

    final List<Integer> connect(String url, LockOptions options) {
        clients.add(Locks.connect(url, options));
        return List.of(clients.size() - 1);
    }

    final List<Integer> startAttempt(Callable<Grant> acquisition) {
        attempts.add(new Attempt(acquisition));
        return List.of(attempts.size() - 1);
    }

    final LockClient getClient(String[] request) {
        return clients.get(Integer.parseInt(request[1]));
    }

    private Attempt getAttempt(String[] request) {
        return attempts.get(Integer.parseInt(request[1]));
    }

    private static Grant acquire(LockClient client, String kind, String name, Duration timeout)
            throws InterruptedException {
        DistributedReadWriteLock readWrite = client.readWriteLock(name);
        return switch (kind) {
            case "PLAIN" -> new Grant(client.lock(name).acquire(timeout));
            case "FAIR" -> new Grant(client.fairLock(name).acquire(timeout));
            case "WRITE" -> new Grant(readWrite.writeLock().acquire(timeout));
            case "READ" -> new Grant(readWrite.readLock().acquire(timeout));
            case "LIMITED" ->
                new Grant(client.lock(name).holdAtMost(Duration.ofMinutes(10)).acquire(timeout));
            case "GROUP" -> {
                HoldGroup group = client.acquireAll(List.of(name, name + " too"), timeout);
                yield new Grant(group.get(name), group::close);
            }
            case "DOWNGRADED" -> {
                if (!readWrite.writeLock().tryLock(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
                    throw new LockTimeoutException("Write lock " + name + " not acquired within " + timeout);
                }
                readWrite.readLock().lock();
                readWrite.writeLock().unlock();
                yield new Grant(readWrite.readLock().currentHold(), readWrite.readLock()::unlock);
            }
            default -> throw new IllegalArgumentException("Unknown lock kind: " + kind);
        };
    }

    static DataSource createMySqlDataSource(String url) {
        MysqlDataSource database = new MysqlDataSource();
        database.setUrl(url);
        return database;
    }

    /** Runs {@code check} in a transaction of its own, and responds whether it accepted the token. */
    static List<Boolean> checkFence(DataSource database, FenceCheck check, String[] request) throws SQLException {
        try (Connection transaction = database.getConnection()) {
            transaction.setAutoCommit(false);
            try {
                check.run(transaction, request[2], Long.parseLong(request[3]));
                transaction.commit();
                return List.of(true);
            } catch (LockLostException _) {
                transaction.rollback();
                return List.of(false);
            }
        }
    }

    /** Returns six fields for each claim. */
    private static List<Object> describeClaims(List<LockInfo> locks) {
        List<Object> fields = new ArrayList<>();
        for (LockInfo lock : locks) {
            lock.holders().forEach(claim -> fields.addAll(describeClaim(lock, claim, true)));
            lock.waiters().forEach(claim -> fields.addAll(describeClaim(lock, claim, false)));
        }
        return fields;
    }

    private static List<Object> describeClaim(LockInfo lock, ClaimInfo claim, boolean held) {
        return List.of(lock.name(), claim.id(), claim.clientName(), claim.mode(), held, claim.age());
    }

    private static String encodeResponse(String status, List<?> fields) {
        return Stream.concat(Stream.of(status), fields.stream())
                .map(field -> URLEncoder.encode(field.toString(), UTF_8))
                .collect(Collectors.joining(" "));
    }
}
