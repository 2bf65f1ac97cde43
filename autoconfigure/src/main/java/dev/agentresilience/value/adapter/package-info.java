/** Stores the types of other libraries as plain data. */
@NullMarked
package dev.agentresilience.value.adapter;

import org.jspecify.annotations.NullMarked;
