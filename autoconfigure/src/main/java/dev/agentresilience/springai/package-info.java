/** Adapters to Spring AI and the model SDKs that it uses. */
@NullMarked
package dev.agentresilience.springai;

import org.jspecify.annotations.NullMarked;
