package dev.holdfast.internal.util;

/**
 * The service through which {@code Locks} and {@code Moves} call the implementation, so that the public API does not
 * depend on the engine. The API's types are type parameters because this package must not depend on the API.
 *
 * @param <C> {@code LockClient}
 * @param <O> {@code LockOptions}
 * @param <F> the type of a store factory
 */
public interface Bootstrap<C, O, F> {

    C connectToUrl(String url, O options);

    C connectToStore(F factory, O options);

    long planMove(String fromUrl, String toUrl, O options);

    long planShiftAbove(long token, String url, O options);
}
