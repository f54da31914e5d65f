package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.get;
import static dev.holdfast.spring.Contexts.inMemory;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockClient;
import dev.holdfast.memory.MemoryFaults;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class MonitoringTest {
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @RestController
    @EnableAutoConfiguration(
            excludeName = {
                "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
                "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
                "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
                "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration"
            })
    static class Application {
        final CountDownLatch entered = new CountDownLatch(1);
        final CountDownLatch proceed = new CountDownLatch(1);
        private final LockClient locks;

        Application(LockClient locks) {
            this.locks = locks;
        }

        @GetMapping("/slow")
        String slow() throws InterruptedException {
            entered.countDown();
            proceed.await();
            try (Hold hold = locks.lock("late").acquire(TIMEOUT)) {
                return hold.name();
            }
        }
    }

    @Test
    void metersAreNotTaggedWithLockName() {
        inMemory().withBean(SimpleMeterRegistry.class).run(context -> {
            LockClient locks = context.getBean(LockClient.class);
            MeterRegistry meters = context.getBean(MeterRegistry.class);
            locks.lock("secret-1").acquire(TIMEOUT).close();
            Hold lost = locks.lock("secret-2").acquire(TIMEOUT);
            MemoryFaults.of(locks).lose(lost.name());
            try (Hold held = locks.lock("secret-3").acquire(TIMEOUT)) {
                assertThat(locks.lock("secret-3").tryAcquire()).isEmpty();
                await().atMost(TIMEOUT)
                        .until(() -> meters.get("holdfast.timeouts").counter().count() == 1);

                assertThat(meters.get("holdfast.wait")
                                .tag("outcome", "acquired")
                                .timer()
                                .count())
                        .isEqualTo(3);
                assertThat(meters.get("holdfast.hold").timer().count()).isEqualTo(2);
                assertThat(meters.get("holdfast.losses").counter().count()).isEqualTo(1);
                assertThat(meters.get("holdfast.holds").gauge().value()).isEqualTo(1);
                assertThat(meters.getMeters())
                        .noneMatch(meter -> meter.getId().toString().contains("secret"));
            }
        });
    }

    @Test
    void eachBeanIsConditionalOnItsLibrary() {
        ApplicationContextRunner exposed =
                inMemory().withPropertyValues("management.endpoints.web.exposure.include=locks");
        String[] parts = {"holdfastMeters", "holdfastEndpoint", "holdfastHealthIndicator", "holdfastTransactions"};
        exposed.run(context -> assertThat(context.getBeanDefinitionNames()).contains(parts));
        exposed.withClassLoader(new FilteredClassLoader(
                        "io.micrometer",
                        "org.springframework.boot.actuate",
                        "org.springframework.boot.health",
                        "org.springframework.transaction"))
                .run(context -> assertThat(context.getBeanDefinitionNames())
                        .contains("holdfastLockClient")
                        .doesNotContain(parts));
    }

    @Test
    void healthAndEndpointRespondOverHttpUntilGracefulShutdown() throws Exception {
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .run(
                        "--holdfast.url=memory:" + UUID.randomUUID(),
                        "--server.address=127.0.0.1",
                        "--server.port=0",
                        "--management.endpoints.web.exposure.include=health,locks",
                        "--management.health.diskspace.enabled=false",
                        "--management.endpoint.health.show-details=always")) {
            String base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
            LockClient locks = context.getBean(LockClient.class);
            try (HoldGroup held = locks.acquireAll(List.of("order:1", "order:2", "user:1"), TIMEOUT)) {
                assertThat(get(send("GET", base + "/actuator/locks")).body())
                        .contains("order:1", "user:1", "EXCLUSIVE");
                assertThat(get(send("GET", base + "/actuator/locks?prefix=order&limit=1"))
                                .body())
                        .contains("order:", "\"truncated\":true")
                        .doesNotContain("user:1");
                assertThat(get(send("GET", base + "/actuator/locks?limit=0")).statusCode())
                        .isEqualTo(400);
                assertThat(get(send("DELETE", base + "/actuator/locks")).statusCode())
                        .isEqualTo(405);
            }
            assertThat(get(send("GET", base + "/actuator/health/holdfast")).body())
                    .contains("\"UP\"", "roundTrip");
            MemoryFaults.of(locks).startOutage();
            assertThat(get(send("GET", base + "/actuator/health/holdfast")).statusCode())
                    .isEqualTo(503);
            MemoryFaults.of(locks).endOutage();

            Application application = context.getBean(Application.class);
            Future<HttpResponse<String>> inFlight = send("GET", base + "/slow");
            assertThat(application.entered.await(TIMEOUT.toSeconds(), SECONDS)).isTrue();
            new Thread(context::close).start();
            await().atMost(TIMEOUT).until(() -> isRefused(URI.create(base)));
            application.proceed.countDown();
            assertThat(get(inFlight).body()).isEqualTo("late");
        }
    }

    private static boolean isRefused(URI server) {
        try (Socket socket = new Socket(server.getHost(), server.getPort())) {
            return false;
        } catch (IOException refused) {
            return true;
        }
    }

    private static Future<HttpResponse<String>> send(String method, String url) {
        return HTTP.sendAsync(
                HttpRequest.newBuilder(URI.create(url))
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }
}
