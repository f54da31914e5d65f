package dev.holdfast.spring

import dev.holdfast.LockClient
import dev.holdfast.LockLostException
import dev.holdfast.memory.MemoryFaults
import java.time.Duration
import java.util.Random
import java.util.UUID
import java.util.concurrent.Executor
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.atomic.AtomicInteger
import java.util.concurrent.locks.LockSupport
import java.util.function.Supplier
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.future.await
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import kotlinx.coroutines.yield
import org.aopalliance.intercept.MethodInterceptor
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.aop.Advisor
import org.springframework.aop.support.DefaultPointcutAdvisor
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut
import org.springframework.beans.factory.config.BeanDefinition
import org.springframework.beans.factory.config.BeanDefinitionCustomizer
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.test.context.runner.ApplicationContextRunner
import reactor.core.publisher.Mono

@Tag("slow")
class SuspendTest {
    private val timeout = Duration.ofSeconds(30)

    open class Service {
        @WithLock("#{#name}", waitFor = "30s")
        open suspend fun locked(name: String, work: suspend () -> String): String = work()

        @WithLock("a", whenBusy = WithLock.WhenBusy.SKIP)
        open suspend fun runWithShortWait(runs: AtomicInteger) {
            runs.incrementAndGet()
        }

        @WithPermit("model", permits = "2", waitFor = "30s")
        open suspend fun permitted(work: suspend () -> String): String = work()

        @WithLock("a")
        @WithPermit("model", permits = "2")
        open suspend fun both(work: suspend () -> String): String = work()
    }

    /** Runs on a single thread, which a blocking wait for a lock would stop. */
    private fun scenario(
        runner: ApplicationContextRunner = ApplicationContextRunner(),
        steps: suspend CoroutineScope.(Service, LockClient) -> Unit,
    ) {
        runner
            .withConfiguration(AutoConfigurations.of(HoldfastAutoConfiguration::class.java))
            .withPropertyValues("holdfast.url=memory:${UUID.randomUUID()}")
            .withUserConfiguration(Service::class.java)
            .run { context ->
                val locks = context.getBean(LockClient::class.java)
                runBlocking {
                    withTimeout(300_000) { steps(context.getBean(Service::class.java), locks) }
                    withTimeout(timeout.toMillis()) { while (locks.admin().list("", 10).isNotEmpty()) delay(10) }
                }
            }
    }

    @Test
    fun holdFollowsCoroutineWithoutBlockingThread() = scenario { service, locks ->
        val busy = locks.fairLock("a").acquire(timeout)
        val runs = AtomicInteger()
        service.runWithShortWait(runs)
        assertThat(runs.get()).isZero()
        val result = async {
            service.locked("a") {
                delay(1)
                withContext(Dispatchers.Default) { CurrentHold.get().also { it.ensureValid() }.name() }
            }
        }
        while (locks.admin().inspect("a").waiters().isEmpty()) delay(1)
        busy.close()
        assertThat(result.await()).isEqualTo("a")
        assertThat(runCatching { CurrentHold.get() }.isFailure).isTrue()
        service.runWithShortWait(runs)
        assertThat(runs.get()).isEqualTo(1)
    }

    @Test
    fun coroutinesOfOneThreadEachNeedAPermit() = scenario { service, _ ->
        val inside = AtomicInteger()
        val proceed = CompletableDeferred<Unit>()
        val calls = List(5) {
            async {
                service.permitted {
                    assertThat(inside.incrementAndGet()).isLessThanOrEqualTo(2)
                    proceed.await()
                    delay(1)
                    inside.decrementAndGet()
                    CurrentHold.get().name()
                }
            }
        }
        while (inside.get() < 2) delay(1)
        proceed.complete(Unit)
        assertThat(calls.map { it.await() }).containsOnly("model")
    }

    @Test
    fun lossCancelsCoroutineAndThrows() = scenario { service, locks ->
        val failure = runCatching {
            service.locked("a") {
                MemoryFaults.of(locks).lose("a")
                awaitCancellation()
            }
        }
        assertThat(failure.exceptionOrNull() is LockLostException).describedAs("$failure").isTrue()
    }

    @Test
    fun cancelledCoroutineKeepsLockAndPermitUntilItEnds() = scenario { service, locks ->
        val entered = CompletableDeferred<Unit>()
        val callerGone = CompletableDeferred<Unit>()
        val validInCleanUp = CompletableDeferred<Boolean>()
        val caller = launch {
            service.both {
                try {
                    entered.complete(Unit)
                    awaitCancellation()
                } finally {
                    withContext(NonCancellable) {
                        callerGone.await()
                        delay(200) // Time for a release that must not come.
                        val held = listOf("a", "model").all { locks.admin().inspect(it).holders().isNotEmpty() }
                        validInCleanUp.complete(held && CurrentHold.get().isValid)
                    }
                }
            }
        }
        entered.await()
        caller.cancelAndJoin()
        callerGone.complete(Unit)
        assertThat(validInCleanUp.await()).isTrue()
    }

    /** Stands for the operators between the lock and the coroutine, which drop a cancellation that comes as they subscribe. */
    private fun droppingCancellations(): ApplicationContextRunner {
        val advice = MethodInterceptor { (it.proceed() as Mono<*>).cache() }
        val advisor = DefaultPointcutAdvisor(AnnotationMatchingPointcut.forMethodAnnotation(WithLock::class.java), advice)
        return ApplicationContextRunner()
            .withBean(
                Advisor::class.java,
                Supplier<Advisor> { advisor },
                BeanDefinitionCustomizer { it.role = BeanDefinition.ROLE_INFRASTRUCTURE },
            )
    }

    @Test
    fun cancellationDroppedByReactorStillReachesCoroutine() = scenario(droppingCancellations()) { service, locks ->
        val entered = CompletableDeferred<Unit>()
        val caller = launch {
            service.locked("a") {
                entered.complete(Unit)
                awaitCancellation()
            }
        }
        entered.await()
        caller.cancelAndJoin()
        locks.lock("a").acquireAsync(timeout).await().close()
    }

    @Test
    fun coroutineDispatchedAfterReleaseDoesNotRun() = scenario(droppingCancellations()) { service, locks ->
        val queued = LinkedBlockingQueue<Runnable>()
        val runs = AtomicInteger()
        val caller = launch(Executor(queued::add).asCoroutineDispatcher(), CoroutineStart.UNDISPATCHED) {
            service.locked("a") { "run ${runs.incrementAndGet()}" }
        }
        while (queued.isEmpty()) delay(1)
        caller.cancel()
        locks.lock("a").acquireAsync(timeout).await().close()
        generateSequence(queued::poll).forEach(Runnable::run)
        assertThat(runs.get()).isZero()
    }

    @Test
    fun cancellationRacingWithGrantLeavesNoHold() = scenario { service, locks ->
        val random = Random(1)
        val started = AtomicInteger()
        repeat(10_000) { round ->
            // A hold that the last round left would make this time out.
            val otherHold = locks.lock("a").acquire(timeout)
            val caller = launch(Dispatchers.Unconfined, CoroutineStart.UNDISPATCHED) {
                service.locked("a") {
                    started.incrementAndGet()
                    awaitCancellation()
                }
            }
            if (round % 10 == 0) caller.cancel()
            otherHold.close()
            if (random.nextBoolean()) LockSupport.parkNanos(random.nextInt(50_000).toLong())
            caller.cancelAndJoin()
            yield()
        }
        assertThat(started.get()).isBetween(1, 9_999)
    }
}
