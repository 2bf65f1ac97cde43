/**
 * A simulated provider for the real SDKs to talk to. Its model is a script that knows one task, not
 * a language model.
 */
@NullMarked
package dev.agentresilience.sample.provider;

import org.jspecify.annotations.NullMarked;
