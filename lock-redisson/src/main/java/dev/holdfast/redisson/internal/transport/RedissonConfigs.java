package dev.holdfast.redisson.internal.transport;

import dev.holdfast.redis.common.RedisUrl;
import dev.holdfast.spi.StoreUrl;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.BaseMasterSlaveServersConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.redisson.config.ReadMode;
import org.redisson.config.SubscriptionMode;

/** Creates the {@link Config} of a Redisson client that the store owns. */
public final class RedissonConfigs {
    private static final Pattern FILE_PATH = Pattern.compile("(?i)file:(.+)");
    private static final Pattern LINE_NUMBER = Pattern.compile("line:? (\\d+)");

    private static final int THREAD_COUNT = 2;
    private static final int TOPOLOGY_SCAN_INTERVAL_MILLIS = 500;
    /** Redisson's default backs off to ten seconds, which could extend a short outage beyond a lease. */
    private static final Duration RECONNECTION_DELAY = Duration.ofMillis(100);

    private RedissonConfigs() {}

    /** Returns the file in {@code redisson:file:name} or {@code redisson:file:///name}. */
    public static Optional<File> findYamlFile(StoreUrl url) {
        Matcher file = FILE_PATH.matcher(url.scheme().equals("redisson:file") ? "file:" + url.path() : url.path());
        if (!file.matches()) {
            return Optional.empty();
        }
        url.allowOnly("replicas");
        return Optional.of(new File(file.group(1).strip()));
    }

    public static Config readYaml(File yaml) {
        if (!yaml.isFile()) {
            throw new IllegalArgumentException("There is no Redisson configuration at " + yaml.getAbsolutePath());
        }
        try {
            return Config.fromYAML(yaml);
        } catch (IOException | RuntimeException e) {
            Matcher line = LINE_NUMBER.matcher(String.valueOf(e.getMessage()));
            throw new IllegalArgumentException("Redisson cannot read its configuration from %s%s (%s)"
                    .formatted(
                            yaml,
                            line.find() ? ", near line " + line.group(1) : "",
                            e.getClass().getSimpleName()));
        }
    }

    /** The client is used only to discover nodes, so its pools have no idle connections. */
    public static Config fromUrl(RedisUrl url, Duration timeout) {
        String[] addresses =
                url.hosts().stream().map(host -> formatAddress(url, host)).toArray(String[]::new);
        Config config = new Config()
                .setCodec(ByteArrayCodec.INSTANCE)
                .setNettyHook(new HandshakeHook(url))
                .setThreads(THREAD_COUNT)
                .setNettyThreads(THREAD_COUNT);
        BaseConfig<?> servers = switch (url.deployment()) {
            case SINGLE ->
                config.useSingleServer()
                        .setAddress(addresses[0])
                        .setDatabase(url.database())
                        .setConnectionMinimumIdleSize(0)
                        .setSubscriptionConnectionMinimumIdleSize(0);
            case SENTINEL ->
                usePrimariesOnly(config.useSentinelServers())
                        .addSentinelAddress(addresses)
                        .setMasterName(url.primaryName())
                        .setDatabase(url.database())
                        .setSentinelUsername(url.sentinelCredentials().user())
                        .setSentinelPassword(url.sentinelCredentials().password())
                        .setCheckSentinelsList(false)
                        .setScanInterval(TOPOLOGY_SCAN_INTERVAL_MILLIS);
            case CLUSTER ->
                usePrimariesOnly(config.useClusterServers())
                        .addNodeAddress(addresses)
                        .setCheckSlotsCoverage(false)
                        .setScanInterval(TOPOLOGY_SCAN_INTERVAL_MILLIS);
        };
        int timeoutMillis = (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
        servers.setConnectTimeout(timeoutMillis)
                .setTimeout(timeoutMillis)
                .setPingConnectionInterval(timeoutMillis) // Detects silent sentinels and Cluster nodes.
                .setRetryAttempts(0)
                .setReconnectionDelay(new ConstantDelay(RECONNECTION_DELAY));
        return config.setUsername(url.credentials().user())
                .setPassword(url.credentials().password())
                .setSslTrustManagerFactory(url.trustManagers())
                .setSslKeyManagerFactory(url.keyManagers());
    }

    private static String formatAddress(RedisUrl url, InetSocketAddress server) {
        return (url.tls() ? "rediss://" : "redis://") + StoreUrl.formatAddress(server);
    }

    private static <T extends BaseMasterSlaveServersConfig<T>> T usePrimariesOnly(T servers) {
        return servers.setReadMode(ReadMode.MASTER)
                .setSubscriptionMode(SubscriptionMode.MASTER)
                .setMasterConnectionMinimumIdleSize(0)
                .setSubscriptionConnectionMinimumIdleSize(0);
    }
}
