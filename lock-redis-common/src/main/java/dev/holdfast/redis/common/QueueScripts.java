package dev.holdfast.redis.common;

import java.util.function.Function;

/**
 * A backend's Lua scripts. A <em>result</em> is a token if the claim holds the lock, a negated poll delay in milliseconds
 * if it waits, or 0. A backend may wrap that number in a list, and append flags.
 *
 * @param claim returns a result, which is 0 if the lock is busy and the claim may not wait
 * @param renew returns a result for each claim, which is 0 if the claim is absent
 * @param release returns 1 if it removed the claim
 * @param inspect returns the rows that {@link QueueProtocol#parseLockInfo} parses
 */
public record QueueScripts(Script claim, Script renew, Script release, Script downgrade, Script inspect) {
    /** Loads the scripts that write from {@code directory}, in the module of {@code owner}. */
    public static QueueScripts load(Class<?> owner, String directory, Script inspect) {
        Function<String, Script> loader = name -> Script.load(owner, directory + name + ".lua");
        return new QueueScripts(
                loader.apply("claim"),
                loader.apply("renew"),
                loader.apply("release"),
                loader.apply("downgrade"),
                inspect);
    }
}
