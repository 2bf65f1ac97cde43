/** Makes each {@code ChatClient} call a conversation, and sends its tool calls through that. */
@NullMarked
package dev.agentresilience.springai.conversation;

import org.jspecify.annotations.NullMarked;
