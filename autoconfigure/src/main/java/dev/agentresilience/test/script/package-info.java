/** The script of a test's model, and the beans that play it in place of the application's. */
@NullMarked
package dev.agentresilience.test.script;

import org.jspecify.annotations.NullMarked;
