package dev.holdfast.zookeeper.internal.session;

import dev.holdfast.spi.StoreException;
import java.util.Objects;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.jspecify.annotations.Nullable;

/** ZooKeeper's reply to one request. {@code value} is null unless {@code code} is OK. */
public record Reply<T>(
        String servers, String path, Code code, @Nullable T value) {

    public boolean isOk() {
        return code == Code.OK;
    }

    public boolean isMissing() {
        return code == Code.NONODE;
    }

    /** Returns a successful reply from the same servers. */
    public <U> Reply<U> withValue(U other) {
        return new Reply<>(servers, path, Code.OK, other);
    }

    /** Returns the value, or throws the failure. */
    public T getOrThrow() {
        if (!isOk()) {
            throw toException();
        }
        return Objects.requireNonNull(value);
    }

    /** Throws any failure but the one that the caller expects. */
    public void requireOkOr(Code expected) {
        if (!isOk() && code != expected) {
            throw toException();
        }
    }

    /** Returns true for OK and false for NONODE, and throws for any other code. */
    public boolean nodeExists() {
        requireOkOr(Code.NONODE);
        return isOk();
    }

    public StoreException toException() {
        String server = "ZooKeeper at " + servers;
        KeeperException cause = KeeperException.create(code, path);
        return switch (code) {
            case CONNECTIONLOSS ->
                StoreException.transientFailure(
                        "Cannot reach " + server + ": the connection was refused or lost", cause);
            case SESSIONEXPIRED -> StoreException.transientFailure("The session with " + server + " expired", cause);
            case NOAUTH ->
                StoreException.permanentFailure(
                        server + " denied access to " + path
                                + ": the user or password is wrong or missing, or the ACL gives this user no permission",
                        cause);
            case AUTHFAILED, SESSIONCLOSEDREQUIRESASLAUTH ->
                StoreException.permanentFailure(server + " refused this client's authentication", cause);
            case EPHEMERALONLOCALSESSION ->
                StoreException.permanentFailure(
                        server + " has localSessionsEnabled without localSessionsUpgradingEnabled, so it allows no"
                                + " ephemeral node, and locks need them",
                        cause);
            case NOTREADONLY ->
                StoreException.transientFailure(server + " is read-only, because it has lost its quorum", cause);
            case INVALIDACL, BADARGUMENTS, UNIMPLEMENTED, NOCHILDRENFOREPHEMERALS, QUOTAEXCEEDED ->
                StoreException.permanentFailure(server + " rejected a request on " + path + " with " + code, cause);
            default ->
                StoreException.transientFailure(server + " failed a request on " + path + " with " + code, cause);
        };
    }
}
