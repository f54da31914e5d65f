package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Two instances on the MySQL server of {@code SHOP_DATABASE_URL}, in a database that the test creates and drops. Their
 * locks are there too, or in the store of {@code HOLDFAST_URL}.
 */
@Timeout(value = 8, unit = TimeUnit.MINUTES)
class ShopTest {
    private static final int BUYER_COUNT = 200;
    private static final int INITIAL_STOCK = 150;
    private static final String DATABASE = "shop_test_" + Long.toHexString(new Random().nextLong());
    private static final List<Instance> INSTANCES = new ArrayList<>();

    private static JdbcTemplate server;
    private static JdbcTemplate database;

    @BeforeAll
    static void startInstances(@TempDir Path directory) throws IOException {
        String serverUrl = System.getenv("SHOP_DATABASE_URL");
        assertThat(serverUrl)
                .withFailMessage("Set SHOP_DATABASE_URL to a MySQL server and a user who may create a database, as in"
                        + " jdbc:mysql://localhost/shop?user=root&password=secret")
                .isNotBlank();
        server = new JdbcTemplate(new DriverManagerDataSource(serverUrl));
        server.execute("CREATE DATABASE " + DATABASE);
        String url = serverUrl.replaceFirst("(//[^/?]*)[^?]*", "$1/" + DATABASE);
        database = new JdbcTemplate(new DriverManagerDataSource(url));
        for (String name : List.of("first", "second")) {
            INSTANCES.add(Instance.start(directory.resolve(name), url));
        }
        for (Instance instance : INSTANCES) {
            instance.awaitEvent("started");
        }
    }

    @AfterAll
    static void stopInstances() {
        INSTANCES.forEach(Instance::close);
        if (database != null) {
            server.execute("DROP DATABASE " + DATABASE);
        }
    }

    private static int queryInt(String query) {
        return database.queryForObject(query, Integer.class);
    }

    @Test
    void stockMatchesOrdersWhenInstancePausesDuringSale() throws Exception {
        Instance paused = INSTANCES.getFirst();
        List<CompletableFuture<HttpResponse<String>>> responses = new ArrayList<>();
        responses.add(paused.post("/products/ticket/orders", Instance.PAUSING_BUYER));
        paused.awaitEvent("paused");
        for (int buyer = 1; buyer < BUYER_COUNT; buyer++) {
            responses.add(INSTANCES.get(buyer % 2).post("/products/ticket/orders", "buyer " + buyer));
        }

        // After the lease expires, the other instance gets the lock. It blocks on the fence row, or sells if unfenced.
        String fenceWaitersQuery = "SELECT COUNT(*) FROM information_schema.processlist"
                + " WHERE db = DATABASE() AND info LIKE 'INSERT INTO holdfast_fence%'";
        await().atMost(Instance.TIMEOUT)
                .until(() -> queryInt(fenceWaitersQuery) + queryInt("SELECT COUNT(*) FROM orders") > 0);
        paused.resume();
        List<Integer> statuses =
                responses.stream().map(response -> response.join().statusCode()).toList();

        int orders = queryInt("SELECT COUNT(*) FROM orders");
        assertThat(orders + queryInt("SELECT stock FROM product"))
                .as("orders plus stock")
                .isEqualTo(INITIAL_STOCK);
        assertThat(orders).isEqualTo(INITIAL_STOCK).isEqualTo(queryInt("SELECT COUNT(DISTINCT buyer) FROM orders"));
        assertThat(statuses).filteredOn(status -> status == 200).hasSize(INITIAL_STOCK);
        assertThat(statuses).filteredOn(status -> status != 200).containsOnly(410);
    }

    @Test
    void overlappingRequestIsRejectedOnlyForSameUser() throws Exception {
        Instance first = INSTANCES.getFirst();
        Instance second = INSTANCES.get(1);
        CompletableFuture<HttpResponse<String>> slowResponse = first.post("/users/7/questions", "slow");
        first.awaitEvent("model-called");

        assertThat(first.post("/users/7/questions", "fast").get().statusCode()).isEqualTo(409);
        assertThat(second.post("/users/7/questions", "fast").get().statusCode()).isEqualTo(409);
        assertThat(second.post("/users/8/questions", "fast").get().statusCode()).isEqualTo(200);

        Instance.publishEvent(first.directory(), "model-unblocked");
        assertThat(slowResponse.get().body()).isEqualTo("42");
        assertThat(second.post("/users/7/questions", "fast").get().statusCode()).isEqualTo(200);
    }
}
