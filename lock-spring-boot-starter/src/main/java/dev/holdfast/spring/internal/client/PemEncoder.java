package dev.holdfast.spring.internal.client;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.boot.ssl.SslBundle;

/** Writes the stores of an SSL bundle as PEM. The text is empty for a store that the bundle lacks. */
final class PemEncoder {

    private PemEncoder() {}

    static String encodeTrustStore(SslBundle bundle) throws GeneralSecurityException {
        KeyStore store = bundle.getStores().getTrustStore();
        if (store == null) {
            return "";
        }
        StringBuilder pem = new StringBuilder();
        for (String alias : Collections.list(store.aliases())) {
            Certificate certificate = store.getCertificate(alias);
            if (certificate != null) {
                pem.append(encodeBlock("CERTIFICATE", certificate.getEncoded()));
            }
        }
        if (pem.isEmpty()) {
            // An empty text would mean the JVM's authorities, which the bundle does not trust.
            throw new GeneralSecurityException("Its trust store holds no certificate");
        }
        return pem.toString();
    }

    /** Returns the client's certificate chain and its key. */
    static String encodeKeyStore(SslBundle bundle) throws GeneralSecurityException {
        KeyStore store = bundle.getStores().getKeyStore();
        if (store == null) {
            return "";
        }
        String configuredAlias = bundle.getKey().getAlias();
        String password = Stream.of(
                        bundle.getKey().getPassword(), bundle.getStores().getKeyStorePassword())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        for (String alias : configuredAlias != null ? List.of(configuredAlias) : Collections.list(store.aliases())) {
            Certificate[] chain = store.getCertificateChain(alias);
            if (chain != null) {
                byte[] key = store.getKey(alias, password == null ? null : password.toCharArray())
                        .getEncoded();
                if (key == null) {
                    throw new GeneralSecurityException("Its key cannot be exported. Define a LockClient bean with"
                            + " RedisLocks.connect and a Jedis client that has the key");
                }
                StringBuilder pem = new StringBuilder();
                for (Certificate certificate : chain) {
                    pem.append(encodeBlock("CERTIFICATE", certificate.getEncoded()));
                }
                return pem.append(encodeBlock("PRIVATE KEY", key)).toString();
            }
        }
        return "";
    }

    private static String encodeBlock(String label, byte[] content) {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        return "-----BEGIN " + label + "-----\n" + text + "\n-----END " + label + "-----\n";
    }
}
