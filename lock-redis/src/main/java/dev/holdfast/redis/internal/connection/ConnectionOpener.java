package dev.holdfast.redis.internal.connection;

import dev.holdfast.redis.common.RedisUrl;
import dev.holdfast.spi.StoreUrl;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Opens connections with a URL's settings: TCP, TLS, {@code AUTH} and {@code SELECT}. */
public final class ConnectionOpener {
    private final String serverType;
    private final RedisUrl url;
    private final @Nullable SSLSocketFactory tls;
    private final String[] credentials;
    private final int database;

    public ConnectionOpener(String serverType, RedisUrl url, RedisUrl.Credentials credentials, int database) {
        this.serverType = serverType;
        this.url = url;
        this.tls = url.tls() ? newSocketFactory(url.keyManagers(), url.trustManagers()) : null;
        this.credentials = Stream.of(credentials.user(), credentials.password())
                .filter(Objects::nonNull)
                .toArray(String[]::new);
        this.database = database;
    }

    private static SSLSocketFactory newSocketFactory(
            @Nullable KeyManagerFactory keyManagers, @Nullable TrustManagerFactory trustManagers) {
        if (keyManagers == null && trustManagers == null) {
            return (SSLSocketFactory) SSLSocketFactory.getDefault();
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    keyManagers == null ? null : keyManagers.getKeyManagers(),
                    trustManagers == null ? null : trustManagers.getTrustManagers(),
                    null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This JVM cannot set up TLS", e);
        }
    }

    String describe(HostAndPort server) {
        return serverType + " at " + StoreUrl.formatAddress(server.getHost(), server.getPort())
                + (tls == null ? "" : " (TLS)");
    }

    /**
     * Returns the host names to accept in the certificate of {@code server}. Sentinels and Cluster nodes often announce
     * IP addresses, so a server that is not in the URL may also present one of the URL's names.
     */
    List<String> getCertificateNames(HostAndPort server) {
        List<String> urlHosts =
                url.hosts().stream().map(InetSocketAddress::getHostString).toList();
        return urlHosts.contains(server.getHost())
                ? List.of(server.getHost())
                : Stream.concat(Stream.of(server.getHost()), urlHosts.stream())
                        .distinct()
                        .toList();
    }

    /** Connects {@code plainSocket}, with no timeout: the caller closes it at the deadline. */
    Connection connect(Socket plainSocket, InetSocketAddress address, String certificateName) throws IOException {
        plainSocket.setTcpNoDelay(true);
        plainSocket.setKeepAlive(true);
        // Discard unsent data on close, so that an abandoned claim cannot arrive much later.
        plainSocket.setSoLinger(true, 0);
        plainSocket.connect(address);
        Socket socket = tls == null ? plainSocket : handshake(tls, plainSocket, certificateName);
        Connection connection = new Connection(() -> {
            if (plainSocket.isClosed()) { // Jedis calls this factory again whenever the socket is closed.
                throw new JedisConnectionException("The connection was closed");
            }
            return socket;
        });
        connection.connect();
        if (credentials.length > 0) {
            connection.sendCommand(Command.AUTH, credentials);
            connection.getOne();
        }
        if (database != 0) {
            connection.select(database);
        }
        return connection;
    }

    private static Socket handshake(SSLSocketFactory tls, Socket plainSocket, String name) throws IOException {
        SSLSocket socket = (SSLSocket) tls.createSocket(plainSocket, name, plainSocket.getPort(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        socket.startHandshake();
        return socket;
    }
}
