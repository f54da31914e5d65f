package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redis.LockSteps.acquire;
import static dev.holdfast.redis.LockSteps.enqueueWaiter;
import static dev.holdfast.redis.LockSteps.getResult;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.TcpRelay;
import java.io.ByteArrayOutputStream;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class AccessTest {
    /** What docs/redis.md tells an operator to allow. */
    static final String MIN_PERMISSIONS = "~holdfast:* +eval +evalsha +time +get +set +del +hget +hmget +hset"
            + " +hsetnx +hdel +pexpire +pttl +publish +subscribe +scan +info +select +wait";

    @AutoClose
    private final RedisServer server = RedisServer.start();

    @Test
    void documentedPermissionsAllowEveryOperation() {
        try (StoreHarness harness = new StoreHarness(createUserUrl("&holdfast:* " + MIN_PERMISSIONS) + "/1")) {
            Claim holder = harness.claim("a", State.HELD);
            Claim next = harness.claim("a", State.WAITING);
            assertThat(harness.renew(holder).state()).isEqualTo(State.HELD);
            harness.getStore().downgrade(holder);
            assertThat(harness.getStore().list("", 10)).hasSize(1);
            harness.release(holder);
            waitUntil(() -> harness.getGrants().containsKey(next.id()));
            harness.release(next);
            assertThat(harness.getStore().warnings()).isEmpty();
            assertThat(sendCommand(server, "ACL LOG")).isEmpty();
        }
    }

    @Test
    void waiterPollsWithoutChannelPermission() {
        String url = createUserUrl(MIN_PERMISSIONS);
        try (LockClient first = Locks.connect(url);
                LockClient second = Locks.connect(url)) {
            Hold hold = acquire(first, "a");
            CompletableFuture<Hold> waiter = enqueueWaiter(second, "a");
            hold.close();
            getResult(waiter).close();
            assertThat(sendCommand(server, "PUBSUB CHANNELS")).isEmpty();
        }
        try (StoreHarness harness = new StoreHarness(url)) {
            harness.claim("a", State.HELD);
            assertThat(harness.renew(harness.claim("a", State.WAITING)).askAgainIn())
                    .contains(Duration.ofMillis(100));
        }
    }

    @Test
    void lockSucceedsWithoutInfoPermission() {
        try (LockClient locks = Locks.connect(createUserUrl(MIN_PERMISSIONS + " -info"))) {
            acquire(locks, "a").close();
            assertThat(locks.admin().check().warnings())
                    .singleElement()
                    .asString()
                    .contains("run INFO");
        }
    }

    @Test
    void missingPermissionInScriptFailsPermanently() {
        try (StoreHarness harness = new StoreHarness(createUserUrl(MIN_PERMISSIONS + " -time"))) {
            assertThatExceptionOfType(StoreException.class)
                    .isThrownBy(() -> harness.claim("a", State.HELD))
                    .matches(failure -> !failure.isTransient());
        }
    }

    @Test
    void claimWithoutPexpirePermissionLeavesLockFree() {
        try (StoreHarness harness = new StoreHarness(createUserUrl(MIN_PERMISSIONS + " -pexpire"))) {
            assertThatExceptionOfType(StoreException.class).isThrownBy(() -> harness.claim("a", State.HELD));
        }
        try (StoreHarness other = new StoreHarness(server.url())) {
            waitUntil(() -> other.getStore().inspect("a").holders().isEmpty());
            other.claim("a", State.HELD);
        }
    }

    @Test
    void connectAcceptsPasswordWithReservedCharacters() {
        String password = "p@ss:/?#&=%+ w\u00f6rd";
        try (Jedis admin = new Jedis(Ports.HOST, server.port())) {
            admin.configSet("requirepass", password);
        }
        String encoded = URLEncoder.encode(password, UTF_8).replace("+", "%20");
        try (LockClient locks = Locks.connect("redis://:" + encoded + "@" + server.hostAndPort())) {
            acquire(locks, "a").close();
        }
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect(server.url()))
                .withMessageContaining("NOAUTH");
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect("redis://:wrong@" + server.hostAndPort()))
                .withMessageContaining("WRONGPASS");
    }

    @Test
    void logOmitsPasswordQuotedByServer() {
        Logger log = Logger.getLogger("dev.holdfast");
        Level before = log.getLevel();
        ByteArrayOutputStream logged = new ByteArrayOutputStream();
        StreamHandler handler = new StreamHandler(logged, new SimpleFormatter());
        handler.setLevel(Level.ALL);
        sendCommand(server, "ACL SETUSER locks on >open-sesame ~* &* +@all");
        try (RedisServer withoutAuth = RedisServer.start("--rename-command", "AUTH", "LOGIN");
                TcpRelay address = TcpRelay.to(server.address());
                StoreHarness harness = new StoreHarness("redis://locks:open-sesame@" + Ports.HOST + ":"
                        + address.address().getPort())) {
            log.setLevel(Level.ALL);
            log.addHandler(handler);
            address.redirect(withoutAuth.address());
            sendCommand(server, "CLIENT KILL USER locks");

            waitUntil(() -> {
                handler.flush();
                return logged.toString(UTF_8).contains("unknown command");
            });
            assertThat(logged.toString(UTF_8)).doesNotContain("open-sesame");
        } finally {
            log.removeHandler(handler);
            log.setLevel(before);
        }
    }

    private String createUserUrl(String permissions) {
        sendCommand(server, "ACL SETUSER locks on >secret resetchannels " + permissions);
        return "redis://locks:secret@" + server.hostAndPort();
    }
}
