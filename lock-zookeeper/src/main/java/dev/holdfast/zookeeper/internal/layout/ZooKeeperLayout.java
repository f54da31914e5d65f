package dev.holdfast.zookeeper.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.StoreException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.common.PathUtils;

/**
 * The node paths of layout version 1. This class, {@link PathSegments}, {@link Contender}, {@link ClaimData} and
 * {@link MarkData} define stored formats and must not change: clients that disagree on them do not exclude each
 * other.
 *
 * @param namesArePaths true if a lock name is a path under {@code root}, as a Curator mutex's is; false if it is one
 *     encoded segment
 */
public record ZooKeeperLayout(String root, String namespace, boolean namesArePaths) {
    static final String VERSION = "1";

    private static final String MARKS_NODE = ".marks";
    private static final String PATH_RULES =
            "it must have no control character or emoji, and no segment that is . or ..";

    public ZooKeeperLayout {
        if (namesArePaths && !namespace.isEmpty()) {
            throw new IllegalArgumentException("names=paths allows no namespace, because a Curator mutex would not"
                    + " apply it. Use Curator's namespace or the URL's root instead");
        }
    }

    /** Returns the absolute, normalized path of {@code userRoot}, or throws {@link IllegalArgumentException}. */
    public static String resolveRoot(String curatorNamespace, String userRoot, boolean namesArePaths) {
        String root = normalizePath(curatorNamespace + "/" + userRoot.strip());
        if (root.equals("/") && !namesArePaths) {
            throw new IllegalArgumentException(
                    "The root must not be /. Give the locks a node of their own, such as /holdfast");
        }
        if (!isValidPath(root)) {
            throw new IllegalArgumentException("The root is not a legal ZooKeeper path: " + PATH_RULES);
        }
        return root;
    }

    /** The node whose data, if it exists, is the layout's version. */
    String versionPath() {
        return ZKPaths.makePath(root, ".layout");
    }

    /** The node that 0.1.0 clients create, and write to read the server's time. */
    public String clockPath() {
        return ZKPaths.makePath(root, ".clock");
    }

    /** The node above the marks of all namespaces. */
    public String marksPath() {
        return ZKPaths.makePath(root, MARKS_NODE);
    }

    /** Returns an id that is unique among the marks of all namespaces under the root. */
    public String markId(String key) {
        return PathSegments.encode(namespace) + "/" + key;
    }

    /**
     * Returns a mark's path: the SHA-256 of its id, in a bucket named by the first two hex digits. A digest cannot
     * parse as a claim, and its fixed length makes a listing's size predictable.
     */
    public String markPath(String key) {
        try {
            String digest = HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-256")
                            .digest(markId(key).getBytes(UTF_8)));
            return ZKPaths.makePath(marksPath(), digest.substring(0, 2), digest);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }

    /** The parent of this namespace's locks. */
    public String locksPath() {
        return namespace.isEmpty() ? root : root + "/@" + PathSegments.encode(namespace);
    }

    /**
     * With {@code namesArePaths}, a name must be a valid path outside the marks' node, with no segment that parses as
     * a claim.
     */
    public boolean isValidName(String name) {
        return !namesArePaths
                || (isValidPath(normalizePath(name))
                        && !normalizePath(name).equals("/")
                        && !(normalizePath(name) + "/").startsWith("/" + MARKS_NODE + "/")
                        && Stream.of(name.split("/"))
                                .allMatch(part -> Contender.parse(part).isEmpty()));
    }

    public String lockPath(String name) {
        if (!isValidName(name)) {
            throw StoreException.permanentFailure(
                    "This client's names are ZooKeeper paths, and \"" + name + "\" is not a valid lock path: "
                            + PATH_RULES + " or ends like a claim's node, and it must not be under /" + MARKS_NODE,
                    null);
        }
        return namesArePaths ? normalizePath(root + "/" + name) : locksPath() + "/" + PathSegments.encode(name);
    }

    private static String normalizePath(String path) {
        return Stream.of(path.split("/")).filter(part -> !part.isEmpty()).collect(Collectors.joining("/", "/", ""));
    }

    private static boolean isValidPath(String path) {
        try {
            PathUtils.validatePath(path);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
