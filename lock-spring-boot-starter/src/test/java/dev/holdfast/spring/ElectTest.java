package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.inMemory;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Candidate;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;

class ElectTest {
    private final List<String> events = new CopyOnWriteArrayList<>();

    /** Starts last and stops first, as a bean of the life cycle does by default. */
    static class Broker implements SmartLifecycle {
        private final List<String> events;
        private volatile boolean running;

        Broker(List<String> events) {
            this.events = events;
        }

        @Override
        public void start() {
            running = events.add("started");
        }

        @EventListener(ContextRefreshedEvent.class)
        public void prepare() {
            events.add("prepared");
        }

        @Override
        public void stop() {
            running = !events.add("stopped");
        }

        @Override
        public boolean isRunning() {
            return running;
        }
    }

    @Elect("${election:outbox}")
    record Relay(List<String> events) implements Candidate {
        @Override
        public void onElected(Hold term) throws InterruptedException {
            events.add("elected in " + term.name());
            new CountDownLatch(1).await();
        }

        @Override
        public void onDeposed(Hold term) {
            events.add("deposed");
        }
    }

    static class ByMethod {
        @Bean
        @Elect("sweeper")
        Candidate sweeper() {
            return term -> {};
        }

        @Bean
        Candidate relay() {
            return new Relay(new CopyOnWriteArrayList<>());
        }

        @Bean
        Candidate unnamed() {
            return term -> {};
        }
    }

    @Elect("a")
    static class NoCandidate {}

    private ApplicationContextRunner withRelay(ApplicationContextRunner application) {
        return application.withBean("relay", Relay.class, () -> new Relay(events));
    }

    private void awaitEvents(int count) {
        await().atMost(TIMEOUT).until(() -> events.size() >= count);
    }

    @Test
    void candidateLeadsOnlyWhileLifecycleBeansRun() {
        withRelay(inMemory()).withBean(Broker.class, () -> new Broker(events)).run(context -> awaitEvents(3));
        assertThat(events).containsExactly("started", "prepared", "elected in outbox", "deposed", "stopped");
    }

    @Test
    void stoppedInstanceHandsOverAndRejoinsOnRestart() {
        ApplicationContextRunner instance = withRelay(inMemory());
        instance.run(first -> {
            awaitEvents(1);
            instance.run(second -> {
                LockClient locks = second.getBean(LockClient.class);
                await().atMost(TIMEOUT)
                        .until(() -> locks.admin().inspect("outbox").waiters().size() == 1);
                first.stop();
                awaitEvents(3);
                first.start();
            });
            awaitEvents(5);
        });
        assertThat(String.join(",", events))
                .isEqualTo("elected in outbox,deposed,".repeat(2) + "elected in outbox,deposed");
    }

    @Test
    void electOnBeanMethodAppliesAndUnannotatedCandidateIsIgnored() {
        inMemory()
                .withUserConfiguration(ByMethod.class)
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .run(context -> {
                    LockClient locks = context.getBean(LockClient.class);
                    await().atMost(TIMEOUT).until(() -> isHeld(locks, "sweeper") && isHeld(locks, "outbox"));
                    assertThat(locks.admin().list("", 10)).hasSize(2);
                });
    }

    @Test
    void invalidElectFailsStartup() {
        failsWith(inMemory().withBean(NoCandidate.class), "must implement");
        failsWith(withRelay(inMemory()).withPropertyValues("election= "), "1 to 512 bytes");
        failsWith(
                withRelay(inMemory()).withBean("twin", Relay.class, () -> new Relay(events)),
                "another bean is a candidate");
        failsWith(
                inMemory().withBean(Relay.class, () -> new Relay(events), bean -> bean.setScope("prototype")),
                "singleton");
        assertThat(events).isEmpty();
    }

    private static void failsWith(ApplicationContextRunner application, String cause) {
        application.run(context -> assertThat(context).getFailure().hasMessageContainingAll("@Elect", cause));
    }
}
