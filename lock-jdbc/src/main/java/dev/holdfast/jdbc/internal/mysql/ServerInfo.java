package dev.holdfast.jdbc.internal.mysql;

/**
 * The server that a source of connections leads to.
 *
 * @param description the product and its version
 * @param readsUncommitted whether connections come with that isolation level
 */
public record ServerInfo(String description, String database, boolean readsUncommitted) {}
