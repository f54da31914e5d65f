package dev.holdfast.cli.move;

import picocli.CommandLine.Command;

/** {@code holdfast move}, which only groups commands. */
@Command(
        name = "move",
        header = "Move a running fleet to another store.",
        description = "The move itself is two rolling deployments, with new settings and the same code.",
        subcommands = PlanCommand.class,
        footer = {"%nExample:", "  holdfast move plan --from redis://old:6379 --to zookeeper://new:2181"})
public final class MoveCommand {}
