/** The conformance kit for backends. */
module dev.holdfast.tck {
    requires transitive dev.holdfast;
    requires transitive org.junit.jupiter.api;
    requires java.logging;
    requires jdk.management;

    exports dev.holdfast.tck;

    opens dev.holdfast.tck to
            org.junit.platform.commons;

    uses dev.holdfast.spi.LockProvider;
}
