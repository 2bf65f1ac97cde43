/** The guards of Spring AI's chat and embedding models. */
@NullMarked
package dev.agentresilience.springai.model;

import org.jspecify.annotations.NullMarked;
