/** Opens, watches and closes the application's back end. */
@NullMarked
package dev.agentresilience.store.setup;

import org.jspecify.annotations.NullMarked;
