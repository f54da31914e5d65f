package dev.holdfast.zookeeper.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import dev.holdfast.zookeeper.internal.ServerTestBase;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Simulates a CPU-starved JVM with a class loader that delays each ZooKeeper class. */
@Tag("slow")
class SlowStartTest extends ServerTestBase {

    @ParameterizedTest(name = "supplied: {0}")
    @ValueSource(booleans = {false, true})
    void connectSucceedsWhenClassLoadingExceedsStoreTimeout(boolean supplied) throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(new File(entry).toURI().toURL());
        }
        ClassLoader slow = new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (name.startsWith("org.apache.zookeeper.") || name.startsWith("org.apache.jute.")) {
                    LockSupport.parkNanos(Duration.ofMillis(30).toNanos());
                }
                return super.findClass(name);
            }
        };
        Callable<?> program = (Callable<?>) slow.loadClass(Program.class.getName())
                .getConstructor(String.class, String.class, boolean.class)
                .newInstance(server.hostAndPort(), root, supplied);

        assertThat(runConcurrently(1, () -> {
                    Thread.currentThread().setContextClassLoader(slow);
                    return program.call();
                }))
                .allSatisfy(connecting -> assertThat(connecting).succeedsWithin(Duration.ofMinutes(2)));
    }

    public record Program(String server, String root, boolean supplied) implements Callable<Boolean> {
        @Override
        public Boolean call() {
            LockOptions options = LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(1));
            if (supplied) {
                try (CuratorFramework curator = CuratorFrameworkFactory.newClient(server, new RetryOneTime(1))) {
                    curator.start();
                    ZooKeeperLocks.connect(curator, root, options).close();
                }
            } else {
                Locks.connect("zookeeper://" + server + root, options).close();
            }
            return true;
        }
    }
}
