/** Lets a conversation of Spring AI go on from its journal: its identity, turns and chat memory. */
@NullMarked
package dev.agentresilience.springai.resume;

import org.jspecify.annotations.NullMarked;
