package dev.holdfast.redis.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;

/**
 * Reads the PEM files of the TLS options, in the formats that {@code redis-cli} accepts. Jedis takes only key stores,
 * and the JDK's {@code PEMDecoder} is a preview API.
 */
final class PemFiles {
    private static final Pattern NON_CERTIFICATE_BLOCK =
            Pattern.compile("(?s)-----BEGIN ([A-Z ]*(?:KEY|PARAMETERS))-----.*?-----END \\1-----");
    private static final Pattern PRIVATE_KEY_BLOCK =
            Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([^-]+)-----END");
    private static final Map<String, String> SIGNATURE_ALGORITHMS =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

    // DER tags.
    private static final int INTEGER = 0x02;
    private static final int OCTET_STRING = 0x04;
    private static final int SEQUENCE = 0x30;

    /** {@link KeyStore} requires a password, although this one never leaves memory. */
    private static final char[] KEY_STORE_PASSWORD = "holdfast".toCharArray();

    private PemFiles() {}

    static TrustManagerFactory loadTrustManagers(String caFile) {
        try {
            KeyStore authorities = newKeyStore();
            for (Certificate authority : readCertificates("ca-file", caFile)) {
                authorities.setCertificateEntry("ca-" + authorities.size(), authority);
            }
            TrustManagerFactory trustManagers =
                    TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trustManagers.init(authorities);
            return trustManagers;
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("This JVM cannot set up TLS", e);
        }
    }

    /** {@code certFile} and {@code keyFile} may be the same file. */
    static KeyManagerFactory loadKeyManagers(String certFile, String keyFile) {
        Certificate[] chain = readCertificates("cert-file", certFile);
        try {
            KeyStore store = newKeyStore();
            store.setKeyEntry("client", readPrivateKey(keyFile, chain[0].getPublicKey()), KEY_STORE_PASSWORD, chain);
            KeyManagerFactory keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keyManagers.init(store, KEY_STORE_PASSWORD);
            return keyManagers;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "The option key-file must name the unencrypted PEM key of the certificate in %s, but %s gave %s"
                            .formatted(certFile, keyFile, e),
                    e);
        }
    }

    private static Certificate[] readCertificates(String option, String file) {
        try {
            byte[] pem =
                    NON_CERTIFICATE_BLOCK.matcher(readFile(file)).replaceAll("").getBytes(ISO_8859_1);
            var certificates =
                    CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(pem));
            if (certificates.isEmpty()) {
                throw new CertificateException("No certificate found");
            }
            return certificates.toArray(Certificate[]::new);
        } catch (IOException | CertificateException e) {
            throw new IllegalArgumentException(
                    "The option %s must name a file of PEM certificates, but %s has no certificate that can be read: %s"
                            .formatted(option, file, e),
                    e);
        }
    }

    private static PrivateKey readPrivateKey(String keyFile, PublicKey certificateKey)
            throws IOException, GeneralSecurityException {
        String pem = readFile(keyFile);
        Matcher block = PRIVATE_KEY_BLOCK.matcher(pem);
        if (!block.find()) {
            throw new KeyException(
                    pem.contains("ENCRYPTED")
                            ? "The key is encrypted: decrypt it with openssl pkey"
                            : "The file has no key");
        }
        byte[] der = Base64.getMimeDecoder().decode(block.group(2));
        PrivateKey key = KeyFactory.getInstance(certificateKey.getAlgorithm())
                .generatePrivate(
                        new PKCS8EncodedKeySpec(block.group(1) == null ? der : wrapInPkcs8(der, certificateKey)));
        requireMatchingKeys(key, certificateKey);
        return key;
    }

    /**
     * Converts OpenSSL's legacy RSA or EC format to PKCS #8, the only one that the JDK reads: {@code SEQUENCE { 0,
     * algorithm, OCTET STRING key }}. The algorithm identifier is the first element of the encoded public key.
     */
    private static byte[] wrapInPkcs8(byte[] key, PublicKey certificateKey) {
        byte[] encodedPublicKey = certificateKey.getEncoded();
        int algorithmOffset = encodedPublicKey[1] < 0 ? 2 + (encodedPublicKey[1] & 0x7f) : 2;
        ByteArrayOutputStream fields = new ByteArrayOutputStream();
        fields.writeBytes(encodeDer(INTEGER, new byte[1]));
        fields.write(encodedPublicKey, algorithmOffset, 2 + encodedPublicKey[algorithmOffset + 1]);
        fields.writeBytes(encodeDer(OCTET_STRING, key));
        return encodeDer(SEQUENCE, fields.toByteArray());
    }

    /** Encodes {@code tag}, the length in its shortest form, and {@code content}. */
    private static byte[] encodeDer(int tag, byte[] content) {
        ByteArrayOutputStream element = new ByteArrayOutputStream();
        element.write(tag);
        if (content.length > 0xff) {
            element.write(0x82);
            element.write(content.length >> 8);
        } else if (content.length > 0x7f) {
            element.write(0x81);
        }
        element.write(content.length);
        element.writeBytes(content);
        return element.toByteArray();
    }

    /** Checked here, because a server reports a mismatched key only by closing the connection. */
    private static void requireMatchingKeys(PrivateKey key, PublicKey certificateKey) throws GeneralSecurityException {
        String algorithm = SIGNATURE_ALGORITHMS.get(certificateKey.getAlgorithm());
        if (algorithm != null) {
            Signature signature = Signature.getInstance(algorithm);
            signature.initSign(key);
            signature.update((byte) 0);
            byte[] signed = signature.sign();
            signature.initVerify(certificateKey);
            signature.update((byte) 0);
            if (!signature.verify(signed)) {
                throw new KeyException("The key belongs to another certificate");
            }
        }
    }

    private static String readFile(String file) throws IOException {
        return Files.readString(Path.of(file), ISO_8859_1);
    }

    private static KeyStore newKeyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        return store;
    }
}
