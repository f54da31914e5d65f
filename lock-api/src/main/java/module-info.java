/** The lock API, the SPI for backends, and the {@code memory:} store. */
module dev.holdfast {
    requires transitive org.jspecify;

    exports dev.holdfast;
    exports dev.holdfast.memory;
    exports dev.holdfast.spi;

    uses dev.holdfast.internal.util.Bootstrap;
    uses dev.holdfast.spi.LockProvider;

    provides dev.holdfast.internal.util.Bootstrap with
            dev.holdfast.internal.bootstrap.DefaultBootstrap;
    provides dev.holdfast.spi.LockProvider with
            dev.holdfast.internal.migration.MoveProvider,
            dev.holdfast.internal.memory.MemoryProvider;
}
