package dev.holdfast.redisson;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import java.net.InetSocketAddress;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

/** Opens clients in the ways that an application can, and closes them after the test. */
final class TestClients implements AutoCloseable {

    /** How a client reaches one address. */
    enum ClientType {
        URL,
        SUPPLIED_SINGLE,
        SUPPLIED_MASTER_REPLICA
    }

    private final List<LockClient> lockClients = new ArrayList<>();
    private final List<RedissonClient> redissons = new ArrayList<>();

    LockClient connect(ClientType clientType, InetSocketAddress server, LockOptions options) {
        String address = "redis://" + server.getHostString() + ":" + server.getPort();
        Config config = RedissonFixtures.newConfig();
        switch (clientType) {
            case URL -> {
                return connect(RedissonFixtures.toRedissonUrl(address), options);
            }
            case SUPPLIED_SINGLE -> config.useSingleServer().setAddress(address);
            case SUPPLIED_MASTER_REPLICA ->
                config.useMasterSlaveServers().setMasterAddress(address).setReadMode(ReadMode.MASTER);
        }
        return connect(newRedisson(config), options);
    }

    LockClient connect(String url, LockOptions options) {
        return add(Locks.connect(url, options));
    }

    LockClient connect(RedissonClient redisson, LockOptions options) {
        return add(RedissonLocks.connect(redisson, options));
    }

    LockClient add(LockClient locks) {
        lockClients.add(locks);
        return locks;
    }

    RedissonClient newRedisson(Config config) {
        RedissonClient redisson = Redisson.create(config);
        redissons.add(redisson);
        return redisson;
    }

    @Override
    public void close() {
        lockClients.forEach(LockClient::close);
        redissons.forEach(RedissonClient::shutdown);
    }
}
