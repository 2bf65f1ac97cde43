/** Work that runs unattended, with its state in the record store. */
@NullMarked
package dev.agentresilience.task;

import org.jspecify.annotations.NullMarked;
