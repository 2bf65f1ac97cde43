/** A model's answer in the form that the journal stores, and back. */
@NullMarked
package dev.agentresilience.springai.answer;

import org.jspecify.annotations.NullMarked;
