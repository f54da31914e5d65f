package dev.holdfast.redisson.internal.transport;

import dev.holdfast.redis.common.RedisUrl;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import org.redisson.client.NettyHook;
import org.redisson.client.RedisConnection;

/** Checks certificates against the URL's host names, and reports why a handshake failed. */
final class HandshakeHook implements NettyHook {
    private static final Pattern CERTIFICATE_REQUIRED = Pattern.compile("certificate_required|bad_certificate");

    private final RedisUrl url;
    private final List<String> hostNames;
    private final Map<InetAddress, String> namesByAddress = new HashMap<>();

    HandshakeHook(RedisUrl url) {
        this.url = url;
        hostNames = url.hosts().stream()
                .map(InetSocketAddress::getHostString)
                .filter(host -> url.tls() && NetUtil.createInetAddressFromIpAddressString(host) == null)
                .toList();
        for (String name : hostNames.size() > 1 ? hostNames : List.<String>of()) {
            try {
                Stream.of(InetAddress.getAllByName(name)).forEach(address -> namesByAddress.put(address, name));
            } catch (UnknownHostException e) {
                // Redisson skips this host too, and reports it if no other host replies.
            }
        }
    }

    @Override
    public void afterBoostrapInitialization(Bootstrap bootstrap) {}

    @Override
    public void afterChannelInitialization(Channel channel) {
        ChannelHandlerContext tls = channel.pipeline().context(SslHandler.class);
        if (tls == null) {
            channel.pipeline().addFirst(new HandshakeFailureHandler());
        } else {
            channel.pipeline().addAfter(tls.name(), null, new HandshakeFailureHandler());
            setServerNameFromUrl(((SslHandler) tls.handler()).engine());
        }
    }

    /**
     * Cluster nodes and sentinels announce IP addresses, but certificates contain host names. The JDK accepts a
     * certificate for the SNI name, and falls back to the address.
     */
    private void setServerNameFromUrl(SSLEngine engine) {
        InetAddress announced = NetUtil.createInetAddressFromIpAddressString(engine.getPeerHost());
        if (announced != null && !hostNames.isEmpty()) {
            SSLParameters parameters = engine.getSSLParameters();
            String name = namesByAddress.getOrDefault(announced, hostNames.getFirst());
            try {
                parameters.setServerNames(List.of(new SNIHostName(name.replaceFirst("\\.$", ""))));
                engine.setSSLParameters(parameters);
            } catch (IllegalArgumentException e) {
                // Not a valid SNI name, as with an underscore. The certificate must then match the address.
            }
        }
    }

    /** Fails a connection that closes in its handshake. Redisson would time out, and lose the reason. */
    private final class HandshakeFailureHandler extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
            if (CERTIFICATE_REQUIRED
                    .matcher(RedissonErrors.getSafeMessage(failure))
                    .find()) {
                failConnection(
                        context,
                        new SSLHandshakeException(
                                "It requires a client certificate from a trusted authority: set the options cert-file and key-file"));
            } else {
                context.fireExceptionCaught(failure);
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            failConnection(
                    context, new IOException("It closed the connection during the handshake. " + url.getTlsAdvice()));
            context.fireChannelInactive();
        }

        private void failConnection(ChannelHandlerContext context, IOException reason) {
            RedisConnection connection = RedisConnection.getFrom(context.channel());
            if (connection != null) {
                connection.getConnectionPromise().completeExceptionally(reason);
            }
        }
    }
}
