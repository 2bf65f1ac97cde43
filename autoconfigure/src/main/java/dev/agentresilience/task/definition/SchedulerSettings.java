package dev.agentresilience.task.definition;

import java.time.Duration;
import java.util.Map;

/**
 * The {@code scheduler} and {@code tasks} keys.
 *
 * @param defaults the settings of a method that has no keys
 */
public record SchedulerSettings(
    int workers,
    Duration pollInterval,
    Duration lease,
    TaskSettings defaults,
    Map<String, TaskSettings> tasks) {}
