/** What a record component says about its key, beside its default and its explanation. */
@NullMarked
package dev.agentresilience.settings.annotation;

import org.jspecify.annotations.NullMarked;
