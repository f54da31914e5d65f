package dev.holdfast.tck.internal.runner;

import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.coordination.ElectionChecks;
import dev.holdfast.tck.internal.checks.coordination.HolderListingChecks;
import dev.holdfast.tck.internal.checks.coordination.JobChecks;
import dev.holdfast.tck.internal.checks.coordination.MarkChecks;
import dev.holdfast.tck.internal.checks.coordination.MarkExpiryChecks;
import dev.holdfast.tck.internal.checks.coordination.PermitChecks;
import dev.holdfast.tck.internal.checks.coordination.RunUntilDoneChecks;
import dev.holdfast.tck.internal.checks.coordination.SemaphoreChecks;
import dev.holdfast.tck.internal.checks.lock.AbandonedAttemptChecks;
import dev.holdfast.tck.internal.checks.lock.AdminChecks;
import dev.holdfast.tck.internal.checks.lock.BatchChecks;
import dev.holdfast.tck.internal.checks.lock.ClockChecks;
import dev.holdfast.tck.internal.checks.lock.ExclusionChecks;
import dev.holdfast.tck.internal.checks.lock.FairnessChecks;
import dev.holdfast.tck.internal.checks.lock.FencingChecks;
import dev.holdfast.tck.internal.checks.lock.GroupChecks;
import dev.holdfast.tck.internal.checks.lock.IsolationChecks;
import dev.holdfast.tck.internal.checks.lock.LeaseChecks;
import dev.holdfast.tck.internal.checks.lock.LossChecks;
import dev.holdfast.tck.internal.checks.lock.OutageChecks;
import dev.holdfast.tck.internal.checks.lock.OwnershipChecks;
import dev.holdfast.tck.internal.checks.lock.ReadWriteChecks;
import dev.holdfast.tck.internal.checks.lock.RenewalChecks;
import dev.holdfast.tck.internal.checks.lock.ResourceLeakChecks;
import dev.holdfast.tck.internal.checks.lock.RetryChecks;
import dev.holdfast.tck.internal.checks.lock.SecretChecks;
import dev.holdfast.tck.internal.checks.lock.ValidityChecks;
import dev.holdfast.tck.internal.checks.lock.VirtualThreadChecks;
import dev.holdfast.tck.internal.checks.lock.WaitingChecks;
import dev.holdfast.tck.internal.fault.FaultSite;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The check classes of the kit. There is one constant for each public contract class. */
public enum CheckCatalog {
    LOCKS(
            "Lock contract",
            ExclusionChecks.class,
            OwnershipChecks.class,
            WaitingChecks.class,
            OutageChecks.class,
            AbandonedAttemptChecks.class,
            FairnessChecks.class,
            ReadWriteChecks.class,
            LeaseChecks.class,
            RenewalChecks.class,
            ValidityChecks.class,
            LossChecks.class,
            ClockChecks.class,
            RetryChecks.class,
            FencingChecks.class,
            GroupChecks.class,
            AdminChecks.class,
            ResourceLeakChecks.class,
            SecretChecks.class,
            IsolationChecks.class,
            VirtualThreadChecks.class,
            BatchChecks.class),
    COORDINATION(
            "Coordination contract",
            JobChecks.class,
            RunUntilDoneChecks.class,
            ElectionChecks.class,
            SemaphoreChecks.class,
            PermitChecks.class,
            HolderListingChecks.class,
            MarkChecks.class,
            MarkExpiryChecks.class);

    private final String title;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<Class<?>> checks;

    CheckCatalog(String title, Class<?>... checks) {
        this.title = title;
        this.checks = List.of(checks);
    }

    String title() {
        return title;
    }

    boolean contains(CheckCase checkCase) {
        return checks.contains(checkCase.method().getDeclaringClass());
    }

    static List<CheckCase> listAll() {
        return Stream.of(values())
                .flatMap(part -> part.checks.stream())
                .flatMap(checks -> Stream.of(checks.getDeclaredMethods()))
                .flatMap(CheckCatalog::createCases)
                .sorted(Comparator.comparing(
                                (CheckCase checkCase) -> parseRuleNumber(checkCase.rule()), Arrays::compare)
                        .thenComparing(CheckCase::title))
                .toList();
    }

    /** Returns the checks of {@code rules}, which may name whole sections. An empty list selects all checks. */
    static List<CheckCase> select(List<String> rules) {
        List<CheckCase> all = listAll();
        for (String rule : rules) {
            if (all.stream().noneMatch(checkCase -> matchesRule(rule, checkCase))) {
                throw Settings.newInvalidSettingException(
                        "rules", "rules or sections of the contract, as in 6.3 or 4,5.1", rule);
            }
        }
        return all.stream()
                .filter(checkCase -> rules.isEmpty() || rules.stream().anyMatch(rule -> matchesRule(rule, checkCase)))
                .toList();
    }

    private static boolean matchesRule(String ruleOrSection, CheckCase checkCase) {
        return (checkCase.rule() + ".").startsWith(ruleOrSection + ".");
    }

    private static Stream<CheckCase> createCases(Method method) {
        Check check = method.getAnnotation(Check.class);
        if (check == null) {
            return Stream.empty();
        }
        return Stream.of(FaultSite.values())
                .filter(site -> site == FaultSite.SPI || check.atBothSites())
                .map(site -> new CheckCase(method, check, site));
    }

    private static int[] parseRuleNumber(String rule) {
        return Stream.of(rule.split("\\.")).mapToInt(Integer::parseInt).toArray();
    }
}
