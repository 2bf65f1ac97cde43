/** Follows the transaction in which a task run is submitted. */
@NullMarked
package dev.agentresilience.task.transaction;

import org.jspecify.annotations.NullMarked;
