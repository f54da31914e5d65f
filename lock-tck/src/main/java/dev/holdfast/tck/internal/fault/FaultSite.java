package dev.holdfast.tck.internal.fault;

/** Where a client's faults are injected. */
public enum FaultSite {
    /** Between the engine and the store object, which is possible with every backend. */
    SPI,
    /** Between the store object and its server, which also exercises the backend's timeouts and reconnection. */
    TCP
}
