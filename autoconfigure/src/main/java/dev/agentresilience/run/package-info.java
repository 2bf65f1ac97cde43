/** One task of an agent, and the budgets that its calls share. */
@NullMarked
package dev.agentresilience.run;

import org.jspecify.annotations.NullMarked;
