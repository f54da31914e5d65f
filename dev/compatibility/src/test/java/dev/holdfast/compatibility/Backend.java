package dev.holdfast.compatibility;

import java.util.List;
import java.util.Locale;

/** The kinds of store that two versions must be able to share. */
enum Backend {
    REDIS("lock-redis"),
    REDISSON("lock-redisson"),
    ZOOKEEPER("lock-zookeeper"),
    MYSQL_OPTIMISTIC("lock-jdbc"),
    MYSQL_PESSIMISTIC("lock-jdbc"),
    POSTGRESQL("lock-postgresql");

    final String artifact;

    Backend(String artifact) {
        this.artifact = artifact;
    }

    /** Returns the backend that the system property {@code holdfast.backend} names, or all if it is unset. */
    static List<Backend> getSelected() {
        String name = System.getProperty("holdfast.backend");
        return name == null
                ? List.of(values())
                : List.of(valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_')));
    }
}
