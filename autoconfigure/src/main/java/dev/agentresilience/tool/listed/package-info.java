/** Finds tools by the names that models use, and guards those that are listed in the settings. */
@NullMarked
package dev.agentresilience.tool.listed;

import org.jspecify.annotations.NullMarked;
