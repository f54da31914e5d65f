/** The stored formats: node paths, names, data and ACLs, and the creation of a lock's ancestors. Not API. */
@NullMarked
package dev.holdfast.zookeeper.internal.layout;

import org.jspecify.annotations.NullMarked;
