/** Records and Lua scripts on Redis. */
@NullMarked
package dev.agentresilience.store.redis;

import org.jspecify.annotations.NullMarked;
