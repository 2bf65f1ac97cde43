/** A run of an agent: its tenant, its timeline, and the budgets that its calls share. */
@NullMarked
package dev.agentresilience.run;

import org.jspecify.annotations.NullMarked;
