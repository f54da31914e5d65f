package dev.holdfast.internal.migration;

import dev.holdfast.LockInfo;
import dev.holdfast.internal.util.MoveAware;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.internal.util.Tokens;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The store of {@code shift:N:URL}: it adds N to another store's tokens.
 *
 * <p>Invariant: it raises the shift mark to N before it sends its first claim, probes aside. That is the cut-over. Any
 * {@link DualWriteStore} that holds a lock after this client reads the mark, and so adds the offset too.
 */
public final class TokenOffsetStore implements LockStore, MoveAware {
    private final LockStore store;
    private final TokenOffset offset;
    private volatile boolean hasCutOver;

    private TokenOffsetStore(LockStore store, TokenOffset offset) {
        this.store = store;
        this.offset = offset;
    }

    public static TokenOffsetStore open(long tokenOffset, StoreFactory factory, StoreContext context) {
        LockStore store = factory.open(new WrappedStoreContext(context, context.namespace(), (claimId, token) -> {
            if (token < Tokens.LIMIT - tokenOffset) {
                context.granted(claimId, token + tokenOffset);
            } else {
                context.renewNow(claimId);
            }
        }));
        return new TokenOffsetStore(store, TokenOffset.of(store, tokenOffset));
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        // A probe by LockAdmin.check must not cause the cut-over.
        if (!ReservedNames.isProbe(claim.name())) {
            ensureCutOver();
        }
        return applyOffset(store.claim(claim));
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> claims) {
        ensureCutOver();
        return store.claimAll(claims).stream().map(this::applyOffset).toList();
    }

    private void ensureCutOver() {
        if (!hasCutOver) {
            // A move: client with a larger N would ignore this shift mark, and keep issuing the old store's tokens.
            requireOffsetAtLeast(offset.readMoveMark());
            requireOffsetAtLeast(offset.raiseMark(ReservedNames.SHIFT_MARK));
            hasCutOver = true;
        }
    }

    private void requireOffsetAtLeast(long storedOffset) {
        if (offset.value() < storedOffset) {
            throw StoreException.permanentFailure(offset.formatTooLowMessage(storedOffset), null);
        }
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return store.renew(claims).stream().map(this::applyOffset).toList();
    }

    private ClaimStatus applyOffset(ClaimStatus status) {
        try {
            return status.state() == ClaimStatus.State.HELD
                    ? ClaimStatus.held(TokenOffset.add(status.token(), offset.value()), status.validFor())
                    : status;
        } catch (StoreException overflow) {
            return ClaimStatus.failed(overflow);
        }
    }

    @Override
    public boolean release(String name, String claimId) {
        return store.release(name, claimId);
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> claims) {
        return store.releaseAll(claims);
    }

    @Override
    public int callsBeforeBatching() {
        return store.callsBeforeBatching();
    }

    @Override
    public void downgrade(Claim claim) {
        store.downgrade(claim);
    }

    @Override
    public LockInfo inspect(String name) {
        return store.inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return store.list(prefix, limit);
    }

    @Override
    public Optional<Marks> marks() {
        return Optional.of(offset.marksWithoutShiftMark());
    }

    /** Before the cut-over a claim makes three store calls, each with its own timeout. */
    @Override
    public boolean keepsTimeout() {
        return hasCutOver && store.keepsTimeout();
    }

    @Override
    public String partition(String name) {
        return store.partition(name);
    }

    @Override
    public boolean isMoving() {
        return true;
    }

    @Override
    public String server() {
        return store.server() + ", with tokens shifted by " + offset.value();
    }

    @Override
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>(store.warnings());
        long shiftMark = offset.readShiftMark();
        long highestMark = Math.max(shiftMark, offset.readMoveMark());
        if (offset.value() < highestMark) {
            warnings.add(offset.formatTooLowMessage(highestMark) + ".");
        } else if (offset.value() > highestMark && highestMark != 0) {
            warnings.add("The URL's N is %d, but this store has been used with %d. Unless this is a repair, use that N:"
                            .formatted(offset.value(), highestMark)
                    + " after this client's first lock, fences refuse every client that has it.");
        }
        return warnings;
    }

    @Override
    public void close() {
        store.close();
    }
}
