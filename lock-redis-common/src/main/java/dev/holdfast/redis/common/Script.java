package dev.holdfast.redis.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Lua script, and the SHA-1 digest by which a server caches it.
 *
 * <p>The line {@code --#include queue.lua} is replaced by that file of this module, and {@code --#include ./gate.lua}
 * by a file in the script's directory. An include may follow an early return, so that the fast path defines no unused
 * functions.
 */
public record Script(String source, String sha1) {
    // The hyphen makes this an invalid package name, so the module system does not encapsulate the directory.
    private static final String SHARED_DIRECTORY = "/lock-redis-common/";
    private static final Pattern INCLUDE = Pattern.compile("^--#include (\\S+)$", Pattern.MULTILINE);

    /** Takes a queue's key, and {@code 1} to fail on a replica. See {@link QueueProtocol#parseLockInfo}. */
    public static final Script INSPECT = load(Script.class, SHARED_DIRECTORY + "inspect.lua");

    /**
     * Takes the version key, the supported layout version, and {@code 1} for an admin-only client. Returns the stored
     * version, or an error if the server is too old.
     */
    public static final Script LAYOUT = load(Script.class, SHARED_DIRECTORY + "layout.lua");

    /** Reads or raises a mark for {@link RedisMarks}. */
    public static final Script MARK = load(Script.class, SHARED_DIRECTORY + "mark.lua");

    /** Loads {@code path} from the module of {@code owner}. The directory's name must not be a valid package name. */
    public static Script load(Class<?> owner, String path) {
        String source = INCLUDE.matcher(readResource(owner, path))
                .replaceAll(line -> Matcher.quoteReplacement(readInclude(owner, path, line.group(1))));
        try {
            byte[] digest = MessageDigest.getInstance("SHA-1").digest(source.getBytes(UTF_8));
            return new Script(source, HexFormat.of().formatHex(digest));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("This JVM has no SHA-1 provider, which EVALSHA requires", e);
        }
    }

    private static String readInclude(Class<?> owner, String path, String file) {
        return file.startsWith("./")
                ? readResource(owner, path.substring(0, path.lastIndexOf('/')) + file.substring(1))
                : readResource(Script.class, SHARED_DIRECTORY + file);
    }

    private static String readResource(Class<?> owner, String path) {
        try (InputStream in = Objects.requireNonNull(owner.getResourceAsStream(path), path)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + path, e);
        }
    }
}
