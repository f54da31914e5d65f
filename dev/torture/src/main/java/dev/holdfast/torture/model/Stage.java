package dev.holdfast.torture.model;

import java.util.List;

/** The library version and URL of a client. Outside a move, every client is {@link #PLAIN}. */
public enum Stage {
    /** Release 0.1.0 on the old store. It uses only locks. */
    RELEASED,
    /** The current version on the old store. */
    PLAIN,
    /** {@code move:N:Y}, which uses both stores. */
    BRIDGE,
    /** {@code shift:N:Y}. */
    SHIFT,
    /** The new store's plain URL. This is an incorrect migration, used by {@link Setup#BROKEN_MOVE}. */
    SWITCHED;

    public List<Store> getStores(Setup setup) {
        return switch (this) {
            case RELEASED, PLAIN -> List.of(setup.getOldStore());
            case BRIDGE -> setup.getStores();
            case SHIFT, SWITCHED -> List.of(setup.getNewStore());
        };
    }

    /** Returns the URL that a client at this stage connects to. */
    public String buildUrl(String oldUrl, String newUrl, long tokenOffset) {
        return switch (this) {
            case RELEASED, PLAIN -> oldUrl;
            case BRIDGE -> "move:" + tokenOffset + ":" + newUrl;
            case SHIFT -> "shift:" + tokenOffset + ":" + newUrl;
            case SWITCHED -> newUrl;
        };
    }
}
