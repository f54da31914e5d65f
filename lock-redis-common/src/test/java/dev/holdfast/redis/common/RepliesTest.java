package dev.holdfast.redis.common;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.StoreException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RepliesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | LOADING Redis is loading the dataset in memory
            true  | READONLY You can't write against a read only replica. script: 1f, on @user_script:9.
            true  | ERR Error running script (call to f_1f): @user_script:9: -OOM command not allowed
            true  | ERR Script attempted to access a non local key in a cluster node
            true  | ERR max number of clients reached
            false | WRONGPASS invalid username-password pair or user is disabled.
            false | NOPERM No permissions to access a key
            false | ERR ACL failure in script: User locks has no permissions to run the 'time' command
            false | ERR unknown command 'WAIT'
            """)
    void classifyDistinguishesTransientFromPermanentErrors(boolean isTransient, String error) {
        StoreException failure = ServerErrors.classify("Redis", error);
        assertThat(failure.isTransient()).isEqualTo(isTransient);
        assertThat(failure).hasMessage("Redis answered: " + error);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | READONLY You can't write against a read only replica. script: 1f, on @user_script:9.
            true  | ERR Error running script (call to f_1f): @user_script:9: -READONLY You can't write
            true  | MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.
            true  | NOREPLICAS Not enough good replicas to write.
            true  | UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)
            true  | ERR WAIT cannot be used with replica instances.
            false | OOM command not allowed when used memory > 'maxmemory'.
            false | BUSY Redis is busy running a script.
            """)
    void isNotPrimaryMatchesFailoverErrors(boolean wrongServer, String error) {
        assertThat(ServerErrors.isNotPrimary(error)).isEqualTo(wrongServer);
        assertThat(ServerErrors.classify("Redis", error).isTransient()).isTrue();
    }

    @Test
    void classifyOmitsQuotedCommandArguments() {
        assertThat(ServerErrors.classify("Redis", "ERR unknown command 'AUTH', with args beginning with: 'secret' "))
                .hasMessage("Redis answered: ERR unknown command 'AUTH'");
    }

    @Test
    void parseGrantIgnoresMalformedMessages() {
        Map<String, Long> grants = new HashMap<>();
        Stream.of("", "a-1", "a-2 0", "a-3 -5", "a-4 99999999999999999999", "a-5 7 8", "a-6 1798761600000000")
                .forEach(message -> QueueProtocol.parseGrant(message, grants::put));
        assertThat(grants).isEqualTo(Map.of("a-6", 1798761600000000L));
    }

    @Test
    void getProductPrefersValkeyVersion() {
        assertThat(new InfoReply("here", "redis_version:7.2.4\r\nvalkey_version:9.0.1\r\n").getProduct())
                .isEqualTo("Valkey 9.0.1");
    }
}
