package dev.holdfast.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What only a new JVM shows: a slow start, and what stays after an application has been undeployed. */
@Tag("slow")
class JvmTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    /** Connects with the default lease and store timeout. */
    public static final class Application {
        public static void main(String[] arguments) throws InterruptedException {
            try (LockClient locks = Locks.connect(arguments[0])) {
                locks.lock("job").acquire(Duration.ofMinutes(1)).close();
            }
        }
    }

    /** Runs the application in three class loaders, and ends once they have all been collected. */
    static final class Container {
        public static void main(String[] arguments) throws Exception {
            List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                loaders.add(deploy(arguments));
            }
            for (int tries = 0; loaders.stream().anyMatch(loader -> !loader.refersTo(null)); tries++) {
                if (tries == 100) {
                    throw new IllegalStateException("A loader stays, beside "
                            + Thread.getAllStackTraces().keySet());
                }
                System.gc();
                Thread.sleep(100);
            }
        }

        private static WeakReference<ClassLoader> deploy(String[] arguments) throws Exception {
            List<URL> jars = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                // Other drivers register themselves with the JVM when anything asks for a service.
                if (entry.matches(".*(lock-api|lock-jdbc|mysql-connector|HikariCP|slf4j-api).*")) {
                    jars.add(Path.of(entry).toUri().toURL());
                }
            }
            try (var loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
                Thread.currentThread().setContextClassLoader(loader);
                loader.loadClass(Application.class.getName())
                        .getMethod("main", String[].class)
                        .invoke(null, (Object) arguments);
                return new WeakReference<>(loader);
            } finally {
                Thread.currentThread().setContextClassLoader(null);
            }
        }
    }

    @Test
    void connectSucceedsInCpuThrottledJvm() throws Exception {
        Process child = start(Application.class, "-Xint");
        String throttle = "while kill -STOP $0; do sleep 0.15; kill -CONT $0; sleep 0.01; done";
        Process brake = new ProcessBuilder("sh", "-c", throttle, Long.toString(child.pid())).start();
        sandbox.own(brake::destroyForcibly);

        assertSucceeds(child);
    }

    @Test
    void undeployLeaksNoClassLoaderWhenDriverCleanupThreadIsDisabled() throws Exception {
        assertSucceeds(start(Container.class, "-Dcom.mysql.cj.disableAbandonedConnectionCleanup=true"));
    }

    private Process start(Class<?> main, String option) throws IOException {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        option,
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName(),
                        sandbox.url().replace("DISABLED", "PREFERRED") + "&connect-timeout=3m")
                .redirectErrorStream(true)
                .start();
        sandbox.own(child::destroyForcibly);
        return child;
    }

    private static void assertSucceeds(Process child) throws Exception {
        assertThat(child.waitFor(4, TimeUnit.MINUTES)).isTrue();
        assertThat(child.exitValue())
                .as(new String(child.getInputStream().readAllBytes(), UTF_8))
                .isZero();
    }
}
