package dev.holdfast.tck;

import dev.holdfast.tck.internal.support.Fixture;

/** Gives tests in other packages access to {@link FixtureAdapter}. */
public final class Fixtures {
    private Fixtures() {}

    public static Fixture adapt(StoreFixture fixture) {
        return new FixtureAdapter(fixture);
    }
}
