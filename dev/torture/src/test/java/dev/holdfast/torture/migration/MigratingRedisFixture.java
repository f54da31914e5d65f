package dev.holdfast.torture.migration;

import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.tck.StoreFixture;

/** A Redis server with the kit's hooks, reached through a URL that a subclass wraps in {@code move:} or {@code shift:}. */
abstract class MigratingRedisFixture implements StoreFixture, AutoCloseable {
    /** Above Redis's tokens, which are about 1.8e15. */
    static final long TOKEN_OFFSET = 1L << 52;

    private static final String PASSWORD = "movingsecret";

    final RedisServer redis =
            RedisServer.start("--user app on >%1$s ~* &* +@all --user stranger on >%1$s ~other:* +@all"
                    .formatted(PASSWORD)
                    .split(" "));

    abstract String wrapUrl(String redisUrl);

    @Override
    public String url() {
        return buildUrl("app", PASSWORD);
    }

    @Override
    public String urlWithWrongPassword(String password) {
        return buildUrl("app", password);
    }

    @Override
    public String urlWithoutPermission() {
        return buildUrl("stranger", PASSWORD);
    }

    private String buildUrl(String user, String password) {
        return wrapUrl("redis://" + user + ":" + password + "@" + redis.hostAndPort());
    }

    @Override
    public void dropClaim(String namespace, String name) {
        long deleted = eval("redis.call('DEL', unpack(redis.call('KEYS', ARGV[1])))", namespace, name);
        if (deleted != 1) {
            throw new AssertionError("Lock " + name + " had " + deleted + " keys");
        }
    }

    @Override
    public long countAfterCleanUp(String namespace) {
        return eval("#redis.call('KEYS', ARGV[1])", namespace, "*");
    }

    /** Evaluates a numeric Lua expression, with the pattern of the lock's key as {@code ARGV[1]}. */
    private long eval(String lua, String namespace, String name) {
        String reply = redis.send("EVAL \"return %s\" 0 holdfast:%s:*:lock:%s".formatted(lua, namespace, name));
        return Long.parseLong(reply.strip().substring(1));
    }

    @Override
    public void restartKeepingData() {
        redis.restart();
    }

    @Override
    public void restartEmpty() {
        redis.restartEmpty();
    }

    @Override
    public void close() {
        redis.close();
    }
}
