package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;

import dev.holdfast.fixtures.RedisGroup;
import redis.clients.jedis.UnifiedJedis;

/** A Sentinel or Cluster fixture. It has no relay, because clients connect to the announced addresses. */
final class GroupFixture extends RedisFixture {
    private static final String PASSWORD = "contractsecret";

    private final RedisGroup group;

    GroupFixture(RedisGroup group, UnifiedJedis jedis) {
        super(urlAs(group, "default"), jedis); // This user accepts any password.
        this.group = group;
    }

    private static String urlAs(RedisGroup group, String user) {
        return group.url().replace("://", "://" + user + ":" + PASSWORD + "@");
    }

    @Override
    public String urlWithoutPermission() {
        group.primaries()
                .forEach(primary -> sendCommand(primary, "ACL SETUSER stranger on >" + PASSWORD + " ~other:* +@all"));
        return urlAs(group, "stranger");
    }

    @Override
    public void restartKeepingData() {
        group.restartPrimaries();
    }

    /** Deletes only the keys, since a server that lost its files would not be a member of its cluster. */
    @Override
    public void restartEmpty() {
        group.primaries().forEach(primary -> sendCommand(primary, "FLUSHALL"));
        group.restartPrimaries();
    }
}
