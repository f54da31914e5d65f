package dev.holdfast.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SaleTest {

    @Test
    void isExactRequiresEachTicketSoldOnceAndEmptyStock() {
        assertThat(sale(0, tickets(1, 20), tickets(21, 50)).isExact()).isTrue();

        assertThat(sale(0, tickets(1, 20), tickets(20, 50)).isExact())
                .as("one too many")
                .isFalse();
        assertThat(sale(0, tickets(1, 20), tickets(22, 50)).isExact())
                .as("one too few")
                .isFalse();
        assertThat(sale(0, tickets(1, 20), tickets(20, 49)).isExact())
                .as("fifty, but one twice")
                .isFalse();
        assertThat(sale(1, tickets(1, 20), tickets(21, 50)).isExact())
                .as("the stock disagrees")
                .isFalse();
    }

    private static Sale sale(int remaining, List<Integer> first, List<Integer> second) {
        return new Sale(List.of(new Sale.Receipt(1, first), new Sale.Receipt(2, second)), remaining);
    }

    private static List<Integer> tickets(int from, int to) {
        return IntStream.rangeClosed(from, to).boxed().toList();
    }
}
