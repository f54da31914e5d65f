package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreUrl;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.client.Backend;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.SocketRelay;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.LogRecorder;
import dev.holdfast.tck.internal.support.SkipException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.logging.Level;

/** Rule 10.5: passwords never appear in messages or logs. */
public final class SecretChecks {
    private static final String URL_IN_MESSAGE =
            "A message contains the URL, or its cause is a driver exception that does. StoreUrl.toString() "
                    + "redacts the password.";

    private SecretChecks() {}

    @Check(
            rule = "10.5",
            description = "No error or log line shows a password that was refused",
            cause = URL_IN_MESSAGE)
    static void rejectedPasswordIsRedacted(CheckScope scope) throws Exception {
        String password = "secret" + Backend.newNamespace();
        String url = Backend.stripClientOptions(scope.fixture.urlWithWrongPassword(password));
        String urlWithSeparator = url + (url.contains("?") ? "&" : "?");
        for (String invalidUrl : List.of(url, urlWithSeparator + "lease=soon", urlWithSeparator + "no-such-option=1")) {
            assertFailsWithoutPassword(scope, invalidUrl, password);
        }
    }

    @Check(
            rule = "10.5",
            description = "No error or log line shows the password for a server that is down",
            cause = URL_IN_MESSAGE)
    static void passwordIsRedactedWhenServerIsDown(CheckScope scope) throws Exception {
        String password = "secret" + Backend.newNamespace();
        String url = Backend.stripClientOptions(scope.fixture.urlWithWrongPassword(password));
        SocketRelay down = scope.newRelay();
        down.refuse();
        String server = formatAddress(scope.fixture.serverAddress());
        if (!url.contains(server)) {
            throw new SkipException("the URL with a wrong password is not for serverAddress()");
        }
        assertFailsWithoutPassword(scope, url.replace(server, formatAddress(down.address())), password);
    }

    @Check(rule = "10.5", description = "No toString shows the password of a working client", cause = URL_IN_MESSAGE)
    static void toStringRedactsPassword(CheckScope scope) throws Exception {
        StoreUrl url = StoreUrl.parse(scope.fixture.url());
        String password = url.password()
                .or(() -> url.option("password"))
                .filter(text -> text.length() >= 8)
                .orElseThrow(() -> new SkipException("the fixture's URL has no password of 8 or more characters"));
        try (LogRecorder log = LogRecorder.open();
                LockClient locks = scope.connect(Backend.stripClientOptions(scope.fixture.url()), scope.options());
                Hold hold = scope.acquire(locks.lock(TestClient.NAME))) {
            LockStore store = scope.newClient().store().delegate();
            for (Object object : List.of(locks, locks.admin(), locks.lock(TestClient.NAME), hold, store)) {
                Expect.that(
                        !object.toString().contains(password), object.getClass().getName() + " showed the password");
            }
            Expect.that(!log.contains(Level.ALL, password), "A log line showed the password");
        }
    }

    private static void assertFailsWithoutPassword(CheckScope scope, String url, String password) {
        try (LogRecorder log = LogRecorder.open()) {
            RuntimeException error = Expect.thrown(RuntimeException.class, "Using a wrong URL", () -> {
                try (LockClient locks =
                        scope.connect(url, scope.options().withStoreTimeout(scope.timing.shortStoreTimeout()))) {
                    locks.lock(TestClient.NAME).tryAcquire().ifPresent(Hold::close);
                }
            });
            StringWriter trace = new StringWriter();
            error.printStackTrace(new PrintWriter(trace));
            Expect.that(
                    !trace.toString().contains(password), "An exception or its cause showed the password: " + error);
            Expect.that(!log.contains(Level.ALL, password), "A log line showed the password");
        }
    }

    private static String formatAddress(InetSocketAddress address) {
        return address.getHostString() + ":" + address.getPort();
    }
}
