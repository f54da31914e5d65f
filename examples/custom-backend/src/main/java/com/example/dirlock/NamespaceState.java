package com.example.dirlock;

import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.StoreException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One call's copy of a namespace: its claims in order of arrival, and the last token. */
final class NamespaceState {
    private static final int LAYOUT_VERSION = 1;

    static final class Entry {
        final String name;
        final String id;
        final String client;
        LockMode mode;
        /** When the claim was queued or, once it is held, granted. */
        long stateChangeMillis;

        long expiryMillis;
        /** Zero while the claim waits. */
        long token;

        Entry(String name, String id, String client, LockMode mode, long stateChangeMillis) {
            this.name = name;
            this.id = id;
            this.client = client;
            this.mode = mode;
            this.stateChangeMillis = stateChangeMillis;
        }

        boolean matches(String name, String id) {
            return this.name.equals(name) && this.id.equals(id);
        }

        boolean isHeld() {
            return token != 0;
        }
    }

    final long nowMillis;
    final List<Entry> entries = new ArrayList<>();
    /** One counter serves all names, so an idle name needs no entry and its tokens still increase. */
    private long lastToken;

    private NamespaceState(long nowMillis) {
        this.nowMillis = nowMillis;
    }

    Optional<Entry> findEntry(String name, String id) {
        return entries.stream().filter(entry -> entry.matches(name, id)).findFirst();
    }

    Entry addEntry(Claim claim) {
        Entry entry = new Entry(claim.name(), claim.id(), claim.clientName(), claim.mode(), nowMillis);
        entries.add(entry);
        return entry;
    }

    /** Grants each claim that has nothing ahead of it, or is shared and has only shared claims ahead. */
    void grantEligibleClaims() {
        Map<String, Boolean> onlySharedAhead = new HashMap<>();
        for (Entry entry : entries) {
            boolean shared = entry.mode == LockMode.SHARED;
            boolean first = !onlySharedAhead.containsKey(entry.name);
            boolean allShared = onlySharedAhead.merge(entry.name, shared, Boolean::logicalAnd);
            if (!entry.isHeld() && (first || allShared)) {
                entry.token = ++lastToken;
                entry.stateChangeMillis = nowMillis;
            }
        }
    }

    static NamespaceState deserialize(byte[] content, long nowMillis) throws IOException {
        NamespaceState state = new NamespaceState(nowMillis);
        if (content.length == 0) {
            return state;
        }
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(content));
        int layout = in.readInt();
        if (layout != LAYOUT_VERSION) {
            throw StoreException.permanentFailure(
                    "Stored layout version is " + layout + ", expected " + LAYOUT_VERSION, null);
        }
        state.lastToken = in.readLong();
        while (in.available() > 0) {
            Entry entry =
                    new Entry(in.readUTF(), in.readUTF(), in.readUTF(), LockMode.valueOf(in.readUTF()), in.readLong());
            entry.expiryMillis = in.readLong();
            entry.token = in.readLong();
            state.entries.add(entry);
        }
        return state;
    }

    byte[] serialize() throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(content);
        out.writeInt(LAYOUT_VERSION);
        out.writeLong(lastToken);
        for (Entry entry : entries) {
            for (String text : List.of(entry.name, entry.id, entry.client, entry.mode.name())) {
                out.writeUTF(text);
            }
            for (long number : List.of(entry.stateChangeMillis, entry.expiryMillis, entry.token)) {
                out.writeLong(number);
            }
        }
        return content.toByteArray();
    }
}
