package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.model.tool.DefaultToolCallingManager;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.tool.execution.ToolExecutionExceptionProcessor;
import org.springframework.beans.DirectFieldAccessor;

/**
 * The manager that runs a recorded conversation's tools on this thread. Its processor decides what
 * the model sees of a failure, if anything, so that is asked before the failure is recorded.
 */
record RunningManager(Conversation conversation, ToolCallingManager manager) {
  private static final ThreadLocal<RunningManager> CURRENT = new ThreadLocal<>();

  <T extends @Nullable Object> T run(Supplier<T> tools) {
    if (!conversation.isRecorded() || !(manager instanceof DefaultToolCallingManager)) {
      return tools.get();
    }
    RunningManager outer = CURRENT.get();
    CURRENT.set(this);
    try {
      return tools.get();
    } finally {
      CURRENT.set(outer);
    }
  }

  static @Nullable ToolExecutionExceptionProcessor processorFor(Conversation conversation) {
    RunningManager running = conversation.isRecorded() ? CURRENT.get() : null;
    if (running == null || running.conversation != conversation) {
      return null;
    }
    ToolCallingManager manager = running.manager;
    return (ToolExecutionExceptionProcessor)
        new DirectFieldAccessor(manager).getPropertyValue("toolExecutionExceptionProcessor");
  }
}
