package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static dev.holdfast.spring.Contexts.get;
import static dev.holdfast.spring.Contexts.isHeld;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.memory.MemoryFaults;
import dev.holdfast.spring.internal.metadata.JobMethod;
import dev.holdfast.spring.internal.scheduling.JobScheduler;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Jobs with a cron trigger. */
class RunOnceTest {
    /** A whole hour, with a few more between it and the store's clock. */
    private final Instant hour = Instant.now().truncatedTo(ChronoUnit.HOURS).minus(Duration.ofHours(10));

    private final Instant justBefore = hour.minusSeconds(1);

    @AutoClose
    private final LogCapture logged = new LogCapture();

    @AutoClose
    private final Fleet fleet = new Fleet();

    private final Fleet.Work work = fleet.work;

    abstract static class Job {
        @Autowired
        Fleet.Work work;
    }

    static class Report extends Job {
        @Scheduled(cron = "${cron:@hourly}", zone = "${zone:}")
        @RunOnce(value = "${name:report}", holdAtMost = "${limit:}")
        public void run() throws Exception {
            work.run();
        }
    }

    static class Repeated extends Job {
        @Scheduled(cron = "0 0 * * * *")
        @Scheduled(cron = "0 0/30 * * * *")
        @RunOnce
        public void run() throws Exception {
            work.run();
        }
    }

    static class UntilDone extends Job {
        @Scheduled(cron = "@hourly")
        @RunOnce(value = "report", untilDone = true)
        public void run() throws Exception {
            work.run();
        }
    }

    @EnableTransactionManagement
    static class InTransaction extends Job {
        @Bean
        static DataSource database() {
            return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";MODE=MySQL;DB_CLOSE_DELAY=-1");
        }

        @Bean
        static DataSourceTransactionManager transactions(DataSource database) {
            return new DataSourceTransactionManager(database);
        }

        @Scheduled(cron = "@hourly")
        @Transactional
        @RunOnce("report")
        public void run() throws Exception {
            work.run();
        }

        @Scheduled(cron = "0 1 * * * *")
        @Transactional
        @RunOnce(value = "fenced", untilDone = true)
        @WithLock(value = "fenced", fence = true)
        public void fenced() throws Exception {
            work.run();
        }
    }

    static class Caller {
        private final ApplicationContext context;

        Caller(ApplicationContext context) {
            this.context = context;
        }

        @Bean
        static Report report() {
            return new Report();
        }

        @Scheduled(fixedRate = 1000)
        public void run() throws Exception {
            context.getBean(Report.class).run();
        }
    }

    static class OwnScheduler extends Job {
        @Bean
        static ManualScheduler chosen() {
            return new ManualScheduler(Instant.now().minus(Duration.ofHours(2)));
        }

        @Scheduled(cron = "@hourly", scheduler = "chosen")
        @RunOnce("report")
        public void run() throws Exception {
            work.run();
        }
    }

    static class Configured {
        @Bean
        static Report report() {
            return new Report();
        }

        @Bean
        static ManualScheduler chosen() {
            return new ManualScheduler(Instant.now().minus(Duration.ofHours(2)));
        }

        @Bean
        static SchedulingConfigurer choice(ApplicationContext context) {
            return registrar -> registrar.setScheduler(context.getBean("chosen"));
        }
    }

    static class BehindInterface extends Job implements Callable<String>, Runnable {
        @Override
        @Scheduled(cron = "@hourly")
        @RunOnce("report")
        public void run() {
            work.runs.incrementAndGet();
        }

        @Override
        public String call() {
            return "";
        }
    }

    @Test
    void nodeWithLateClockSkipsSlotAndLogsIt() {
        ManualScheduler first = fleet.startAt(justBefore, Report.class);
        ManualScheduler second = fleet.startAt(justBefore.minusSeconds(20), Report.class);
        first.fire();
        second.fire();
        assertThat(work.runs).hasValue(1);
        assertThat(logged.containing("FINE Job \"report\" skips its slot " + hour))
                .hasSize(1);
        assertThat(Stream.of(0, 1).map(this::skips)).containsExactly(0.0, 1.0);
        second.fire();
        assertThat(work.runs).hasValue(2);
    }

    private double skips(int instance) {
        return fleet.instance(instance)
                .getBean(MeterRegistry.class)
                .get("holdfast.skips")
                .tag("job", "report")
                .counter()
                .count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"PT0S", "-PT0.02S", "PT40M", "PT3H10M"})
    void slotIsScheduledTimeForLateOrEarlyRun(Duration late) {
        ManualScheduler.Cron cron =
                fleet.startAt(justBefore, Report.class).crons.getFirst();
        cron.fire(late);
        assertThat(fleet.lastStart("report")).isEqualTo(hour);
        Instant next = cron.next();
        cron.handOff(late).run();
        assertThat(fleet.lastStart("report")).isEqualTo(next).isAfter(hour);
    }

    @Test
    void rejectedRunDoesNotShiftLaterSlots() {
        ManualScheduler.Cron cron =
                fleet.startAt(justBefore, Report.class).crons.getFirst();
        cron.handOff(Duration.ZERO);
        cron.handOff(Duration.ZERO).run();
        assertThat(fleet.lastStart("report")).isEqualTo(hour.plus(Duration.ofHours(1)));
    }

    @Test
    void zoneCronAndNameComeFromPlaceholders() {
        fleet.startAt(hour, Report.class, "cron=0 0 * * * *", "zone=Asia/Kathmandu", "name= daily ")
                .fire();
        assertThat(fleet.lastStart("daily")).isEqualTo(hour.plus(Duration.ofMinutes(15)));
        assertThat(fleet.startAt(hour, Report.class, "cron=-").crons).isEmpty();
    }

    @Test
    void repeatedTriggersShareTheirSlotsUnderTheDefaultName() {
        ManualScheduler node = fleet.startAt(justBefore, Repeated.class);
        node.crons.forEach(cron -> cron.fire(Duration.ZERO));
        assertThat(work.runs).hasValue(1);
        node.crons.stream()
                .min(Comparator.comparing(ManualScheduler.Cron::next))
                .orElseThrow()
                .fire(Duration.ZERO);
        assertThat(fleet.lastStart("dev.holdfast.spring.RunOnceTest$Repeated.run"))
                .isEqualTo(hour.plus(Duration.ofMinutes(30)));
    }

    @Test
    void springSchedulersAgreeOnSlotsDespiteClockSkew() {
        List<Instant> slots = new CopyOnWriteArrayList<>();
        work.body = () -> slots.add(fleet.lastStart("report"));
        SimpleAsyncTaskScheduler behind = new SimpleAsyncTaskScheduler();
        behind.setClock(Clock.offset(Clock.systemUTC(), Duration.ofMillis(-400)));
        fleet.start(behind, Report.class, "cron=* * * * * *");
        await().atMost(TIMEOUT).until(() -> !slots.isEmpty());
        fleet.start(new ThreadPoolTaskScheduler(), Report.class, "cron=* * * * * *");
        await().atMost(TIMEOUT).until(() -> skips(0) + skips(1) >= 2 && slots.size() >= 3);
        assertThat(List.copyOf(slots))
                .doesNotHaveDuplicates()
                .isSorted()
                .allMatch(slot -> slot.toEpochMilli() % 1000 == 0);
    }

    @ParameterizedTest
    @ValueSource(classes = {OwnScheduler.class, Configured.class})
    void applicationSchedulerChoiceIsKept(Class<?> application) {
        assertThat(fleet.startAt(justBefore, application).crons).isEmpty();
        ManualScheduler chosen = fleet.instance(0).getBean("chosen", ManualScheduler.class);
        Instant slot = chosen.crons.getFirst().next();
        chosen.fire();
        assertThat(fleet.lastStart("report")).isEqualTo(slot);
    }

    @Test
    void jdkProxyGetsItsSlot() {
        fleet.startAt(justBefore, BehindInterface.class).fire();
        assertThat(Proxy.isProxyClass(fleet.instance(0).getBean(Runnable.class).getClass()))
                .isTrue();
        assertThat(fleet.lastStart("report")).isEqualTo(hour);
    }

    @Test
    void failedSlotIsNotRestartedByDefault() {
        work.body = () -> {
            throw new IllegalStateException("broken");
        };
        assertThatThrownBy(fleet.startAt(justBefore, Report.class)::fire).hasMessage("broken");
        assertThat(isHeld(fleet.locks, "report")).isFalse();
        fleet.startAt(justBefore, Report.class).fire();
        assertThat(work.runs).hasValue(1);
    }

    @Test
    void untilDoneStandbyTakesOverFailedRun() throws Exception {
        ManualScheduler first = fleet.startAt(justBefore, UntilDone.class);
        FutureTask<Object> second = new FutureTask<>(fleet.startAt(justBefore, UntilDone.class)::fire, null);
        work.body = () -> {
            work.body = () -> CurrentHold.get().token();
            new Thread(second).start();
            awaitStandby();
            throw new IOException("broken");
        };
        assertThatThrownBy(first::fire).hasCauseInstanceOf(IOException.class);
        get(second);
        assertThat(fleet.lastStart("report")).isEqualTo(hour);
        fleet.startAt(justBefore, UntilDone.class).fire();
        assertThat(work.runs).hasValue(2);
    }

    @Test
    void untilDoneRunsLatestMissedSlotNext() {
        ManualScheduler.Cron cron =
                fleet.startAt(justBefore, UntilDone.class).crons.getFirst();
        cron.fire(Duration.ofMinutes(121));
        cron.fire(Duration.ofMinutes(1));
        assertThat(fleet.lastStart("report")).isEqualTo(hour.plus(Duration.ofHours(2)));
        assertThat(cron.next()).isEqualTo(hour.plus(Duration.ofHours(3)));
    }

    @Test
    void overridingJobDoesNotPreventCatchUp() {
        ManualScheduler node = new ManualScheduler(justBefore);
        Runnable task = () -> {};
        Set<String> text = Set.of(task.toString());
        var jobs = List.of(new JobMethod("child", false, null, text), new JobMethod("parent", true, null, text));
        var _ = new JobScheduler(node, jobs).schedule(task, new CronTrigger("@hourly"));

        node.crons.getFirst().fire(Duration.ofMinutes(121));

        assertThat(node.crons.getFirst().next()).isEqualTo(hour.plus(Duration.ofHours(2)));
    }

    @Test
    void jobUnknownAtStartupFailsInsteadOfRunning() {
        ManualScheduler node = fleet.startAt(justBefore, Repeated.class);
        fleet.instance(0).getAutowireCapableBeanFactory().createBean(Report.class);
        assertThatThrownBy(() -> node.crons.get(2).fire(Duration.ZERO)).hasMessageContaining("its slot is unknown");
        assertThat(work.runs).hasValue(0);
    }

    private void awaitStandby() {
        await().atMost(TIMEOUT)
                .until(() -> !fleet.locks.admin().inspect("report").waiters().isEmpty());
    }

    @Test
    void shutdownDoesNotWaitForAnotherNodesRun() throws Exception {
        ManualScheduler node = fleet.startAt(justBefore, UntilDone.class);
        FutureTask<Boolean> standingBy = new FutureTask<>(() -> {
            node.fire();
            return Thread.currentThread().isInterrupted();
        });
        try (Hold run = fleet.locks.lock("report").acquire(TIMEOUT)) {
            new Thread(standingBy).start();
            awaitStandby();
            fleet.instance(0).close();
            assertThat(get(standingBy)).isFalse();
        }
        assertThat(work.runs).hasValue(0);
    }

    @Test
    void holdOutlivesTransactionAndLossRollsItBack() {
        ManualScheduler node = fleet.startAt(justBefore, InTransaction.class);
        node.crons.sort(Comparator.comparing(ManualScheduler.Cron::next));
        List<String> ends = new ArrayList<>();
        Callable<?> watch = () -> {
            String name = CurrentHold.get().name();
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                    ends.add(name
                            + (status == STATUS_COMMITTED ? " commits " : " rolls back ")
                            + isHeld(fleet.locks, name));
                }
            });
            return null;
        };
        work.body = watch;
        node.crons.forEach(cron -> cron.fire(Duration.ZERO));
        assertThat(fleet.locks.admin().list("", 10)).isEmpty();
        work.body = () -> {
            watch.call();
            return MemoryFaults.of(fleet.instance(0).getBean(LockClient.class)).lose("report");
        };
        assertThatThrownBy(node::fire).isInstanceOf(LockLostException.class);
        assertThat(ends).containsExactly("report commits true", "fenced commits true", "report rolls back false");
    }

    @Test
    void limitEndsHangingRun() {
        work.body = () -> {
            Hold hold = CurrentHold.get();
            await().atMost(TIMEOUT).until(() -> !hold.isValid());
            return null;
        };
        assertThatThrownBy(fleet.startAt(justBefore, Report.class, "limit=200ms")::fire)
                .isInstanceOf(LockLostException.class);
    }

    @Test
    void outageIsFailureAndNotSkip() {
        ManualScheduler node = fleet.startAt(justBefore, Report.class, "holdfast.store-timeout=100ms");
        MemoryFaults.of(fleet.instance(0).getBean(LockClient.class)).startOutage();
        assertThatThrownBy(node::fire).isInstanceOf(LockUnavailableException.class);
        assertThat(skips(0)).isZero();
        assertThat(work.runs).hasValue(0);
    }

    @Test
    void directCallTakesLockWithoutSlot() throws Exception {
        ManualScheduler node = fleet.startAt(justBefore, Caller.class);
        Report report = fleet.instance(0).getBean(Report.class);
        work.body = () -> CurrentHold.get("report");
        report.run();
        node.periodic.getFirst().run();
        assertThat(fleet.locks.admin().lastStart("report")).isEmpty();
        try (Hold run = fleet.locks.lock("report").acquire(TIMEOUT)) {
            assertThatThrownBy(report::run).isInstanceOf(LockTimeoutException.class);
        }
        node.fire();
        assertThat(work.runs).hasValue(3);
    }

    @Test
    void unwrappedSchedulerFailsInsteadOfRunningJob() throws Exception {
        fleet.startAt(justBefore, Report.class);
        assertThatThrownBy(new ScheduledMethodRunnable(fleet.instance(0).getBean(Report.class), "run")::run)
                .hasMessageContaining("its slot is unknown");
        assertThat(work.runs).hasValue(0);
    }
}
