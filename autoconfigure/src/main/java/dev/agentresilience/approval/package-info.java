/** Requests for a person's approval, each good for one call. */
@NullMarked
package dev.agentresilience.approval;

import org.jspecify.annotations.NullMarked;
