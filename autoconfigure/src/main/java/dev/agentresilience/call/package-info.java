/**
 * One call and its attempts. The stages, and the drivers that wait for them, are in the packages
 * below.
 */
@NullMarked
package dev.agentresilience.call;

import org.jspecify.annotations.NullMarked;
