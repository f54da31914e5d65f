package dev.holdfast.redisson;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisServer;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JVM on a busy machine, where loading Redisson and Netty alone takes longer than the store timeout. */
@Tag("slow")
class ColdStartTest {

    /** Loads the whole class path anew, and slowly. */
    private static final class SlowLoader extends URLClassLoader {
        SlowLoader() throws IOException {
            super(new URL[0], ClassLoader.getPlatformClassLoader());
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                addURL(Path.of(entry).toUri().toURL());
            }
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            LockSupport.parkNanos(MILLISECONDS.toNanos(5));
            return super.findClass(name);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redisson://", "redisson-cluster://"})
    void connectSucceedsWhenClassLoadingExceedsStoreTimeout(String scheme) throws Exception {
        try (RedisServer server = RedisCluster.startSingleNode("--cluster-announce-ip", Ports.HOST);
                SlowLoader loader = new SlowLoader()) {
            FutureTask<Object> connect = new FutureTask<>(() -> loader.loadClass(Locks.class.getName())
                    .getMethod("connect", String.class)
                    .invoke(null, scheme + server.hostAndPort() + "?connect-timeout=2m"));
            Thread application = new Thread(connect);
            application.setContextClassLoader(loader);
            application.start();

            try (AutoCloseable locks = (AutoCloseable) connect.get(120, SECONDS)) {
                assertThat(sendCommand(server, "GET holdfast-redisson::layout")).containsExactly("1");
            }
        }
    }
}
