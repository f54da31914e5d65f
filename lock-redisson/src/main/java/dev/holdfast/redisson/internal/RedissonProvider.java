package dev.holdfast.redisson.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.redis.common.RedisUrl;
import dev.holdfast.redisson.internal.transport.RedissonConfigs;
import dev.holdfast.redisson.internal.transport.RedissonErrors;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import dev.holdfast.spi.StoreUrl;
import java.io.File;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Opens a store from a URL or a YAML file, or on the application's own client. */
public final class RedissonProvider implements LockProvider {
    private static final Pattern SCHEME = Pattern.compile("redissons?(-sentinel|-cluster)?:");

    /** For {@link java.util.ServiceLoader}. */
    public RedissonProvider() {}

    /**
     * Returns a factory of stores that use {@code redisson} and never shut it down.
     *
     * @param replicas how many replicas must acknowledge a grant, or empty for Redisson's own policy
     */
    public static StoreFactory newStoreFactory(RedissonClient redisson, Optional<Integer> replicas) {
        replicas.ifPresent(RedisUrl::checkReplicas);
        return context -> openWithinConnectTimeout(
                context, "Redis", () -> RedissonStore.open(redisson, replicas, context, () -> {}));
    }

    @Override
    public boolean accepts(String url) {
        return SCHEME.matcher(url).lookingAt();
    }

    @Override
    public String urlForms() {
        return "redisson://, redissons://, redisson-sentinel://, redisson-cluster://, redisson:file:";
    }

    @Override
    public LockStore open(String text, StoreContext context) {
        StoreUrl url = StoreUrl.parse(text);
        Optional<File> yaml = RedissonConfigs.findYamlFile(url);
        if (yaml.isPresent()) {
            Optional<Integer> replicas =
                    url.intOption("replicas", 0, Integer.MAX_VALUE).map(RedisUrl::checkReplicas);
            return openWithOwnClient(
                    context, "Redis as set in " + yaml.get(), RedissonConfigs.readYaml(yaml.get()), replicas);
        }
        RedisUrl redisUrl = RedisUrl.parse(url);
        return openWithOwnClient(
                context,
                "Redis at " + url,
                RedissonConfigs.fromUrl(redisUrl, context.timeout()),
                Optional.of(redisUrl.replicas()));
    }

    private static LockStore openWithOwnClient(
            StoreContext context, String server, Config config, Optional<Integer> replicas) {
        // If Redisson.create itself failed to connect, it could leak non-daemon threads with no way to stop them.
        config.setLazyInitialization(true);
        return openWithinConnectTimeout(context, server, () -> {
            RedissonClient redisson = Redisson.create(config);
            return RedissonStore.open(
                    redisson,
                    replicas,
                    context,
                    () -> redisson.shutdown(0, context.timeout().toMillis(), MILLISECONDS));
        });
    }

    /**
     * Runs {@code connect} on another thread, because Redisson blocks for as long as its own settings allow. Each step of an
     * attempt is limited to the store timeout, which a busy JVM can spend on loading classes, so an attempt that failed
     * after that long is repeated within the connect timeout.
     */
    private static LockStore openWithinConnectTimeout(
            StoreContext context, String server, Supplier<LockStore> connect) {
        Deadline deadline = Deadline.in(context.connectTimeout());
        // Not context.executor(), which is interrupted if opening fails: a late attempt must still shut Redisson down.
        Executor executor = task -> context.threads("connect").newThread(task).start();
        Supplier<StoreException> onTimeout = () -> StoreException.transientFailure(
                "%s did not answer within connect-timeout=%d ms"
                        .formatted(server, context.connectTimeout().toMillis()),
                null);
        while (true) {
            Deadline stepDeadline = context.deadline();
            try {
                return deadline.callOn(executor, connect, onTimeout, LockStore::close);
            } catch (RuntimeException | LinkageError e) {
                StoreException failure = RedissonErrors.toStoreException(e, server, context);
                boolean timedOut =
                        failure.isTransient() && stepDeadline.hasPassed() && !RedissonErrors.isConnectionRefused(e);
                if (!timedOut || deadline.hasPassed()) {
                    throw failure;
                }
            }
        }
    }
}
