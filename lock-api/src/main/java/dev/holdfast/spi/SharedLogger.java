package dev.holdfast.spi;

/** The logger that the engine, the backends and the integrations share, so that users configure one name. */
public final class SharedLogger {
    /** The logger named {@code dev.holdfast}. */
    public static final System.Logger LOGGER = System.getLogger("dev.holdfast");

    private SharedLogger() {}
}
