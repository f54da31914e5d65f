package dev.holdfast.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;

/** A pool of real connections that resets nothing, so that it shows what a borrower leaves, and records statements. */
final class PlainPool implements AutoCloseable {

    interface Hook {
        void before(String statement) throws SQLException;
    }

    final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    final Queue<String> statements = new ConcurrentLinkedQueue<>();
    final AtomicInteger lent = new AtomicInteger();
    volatile Hook hook = statement -> {};

    private final Callable<Connection> factory;

    PlainPool(Callable<Connection> factory) {
        this.factory = factory;
    }

    DataSource dataSource() {
        return proxy(
                DataSource.class,
                (proxy, method, arguments) -> method.getName().equals("getConnection") ? lend() : false);
    }

    private Connection lend() throws Exception {
        Connection spare = idle.poll();
        Connection real = spare != null ? spare : factory.call();
        lent.incrementAndGet();
        AtomicInteger closes = new AtomicInteger();
        return proxy(Connection.class, (proxy, method, arguments) -> {
            if (method.getName().equals("close")) {
                if (closes.getAndIncrement() == 0 && lent.decrementAndGet() >= 0 && !real.isClosed()) {
                    idle.push(real);
                }
                return null;
            }
            if (method.getName().equals("prepareStatement")) {
                statements.add((String) arguments[0]);
                hook.before((String) arguments[0]);
            }
            return forward(real, method, arguments);
        });
    }

    static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(PlainPool.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    static Object forward(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Leaves out the clean-up's, which may come at any time. */
    List<String> lockStatements() {
        return statements.stream()
                .filter(text -> !text.contains("GREATEST(version, expires_at)"))
                .toList();
    }

    @Override
    public void close() throws SQLException {
        for (Connection connection : idle) {
            connection.close();
        }
    }
}
