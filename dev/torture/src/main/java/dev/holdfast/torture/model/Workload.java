package dev.holdfast.torture.model;

import java.util.List;

/** The names and parameters of the workload, shared by the clients, the driver and the checker. */
public final class Workload {
    public static final List<String> CLIENTS = List.of("client-1", "client-2", "client-3");

    /** The locks that each guard a counter. */
    public static final List<String> LOCKS = List.of("accounts", "orders", "stock");

    public static final String ELECTION = "leader";
    public static final String SEMAPHORE = "printers";
    public static final int PERMITS = 2;

    /** The interval between a job's slots, and also the minimum gap for {@link JobMode#GAP}. */
    public static final long SLOT_MILLIS = 2_000;

    public static final List<String> COORDINATION_NAMES =
            List.of(JobMode.AT_MOST_ONCE.jobName, JobMode.GAP.jobName, JobMode.UNTIL_DONE.jobName, ELECTION, SEMAPHORE);

    /** The ways to run a job. Each uses its own job name. */
    public enum JobMode {
        AT_MOST_ONCE("invoices"),
        GAP("clean-up"),
        UNTIL_DONE("backup");

        public final String jobName;

        JobMode(String jobName) {
            this.jobName = jobName;
        }
    }

    private Workload() {}
}
