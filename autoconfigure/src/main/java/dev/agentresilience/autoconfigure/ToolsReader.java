package dev.agentresilience.autoconfigure;

import dev.agentresilience.Effect;
import dev.agentresilience.tool.ToolSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Reads {@code tools.<name>}. */
final class ToolsReader {
  static final String TOOL_CALLBACK = "org.springframework.ai.tool.ToolCallback";
  private static final String AI_SERVICES = "dev.langchain4j.service.AiServices";

  private static final Set<String> KEYS =
      Set.of(
          "domain", "effect", "key", "ignore-arguments", "approve-when", "reconcile", "optional");

  private ToolsReader() {}

  static List<ToolSettings> read(Section root) {
    List<ToolSettings> tools = new ArrayList<>();
    new DomainSections(root, "tools", KEYS)
        .byName()
        .forEach((name, section) -> tools.add(read(name, section)));
    if (!tools.isEmpty()
        && !ClassUtils.isPresent(TOOL_CALLBACK, null)
        && !ClassUtils.isPresent(AI_SERVICES, null)) {
      root.report(
          "tools",
          "These keys guard the tools of Spring AI and LangChain4j, and neither is on the class path.",
          "Remove them, and put @AgentTool on the tools' methods.");
    }
    return List.copyOf(tools);
  }

  private static ToolSettings read(String name, Section section) {
    Keys keys = new Keys(List.of(section));
    Assignment effect = section.single("effect");
    if (effect == null || effect.isEmpty()) {
      section.report(
          "effect",
          "It is missing. It has no default, so that a forgotten key cannot repeat a payment.",
          "Set it to none, keyed or once.");
    }
    String key = keys.text("key");
    // After a mistake, an effect that fits the other keys keeps them from being reported too.
    Effect afterMistake = key == null ? Effect.NONE : Effect.ONCE;
    ToolSettings tool =
        new ToolSettings(
            name,
            keys.text("domain"),
            keys.getOr("effect", Syntax.oneOf(Effect.class), afterMistake),
            key,
            keys.list("ignore-arguments", Keys.COMMA, Syntax.text()),
            approveWhen(keys, section),
            keys.text("reconcile"),
            keys.getOr("optional", Syntax.flag(), false));
    section.reportUnknownKeys(List.of());
    return tool;
  }

  /** YAML takes an unquoted {@code #cents > 100} for a comment, which would drop the approval. */
  private static @Nullable String approveWhen(Keys keys, Section section) {
    Assignment given = section.single("approve-when");
    if (given != null && given.isEmpty()) {
      section.report(
          "approve-when",
          "It is empty. In YAML an expression without quotes is a comment.",
          "Quote it, as in approve-when: \"#cents > 10000\", or set it to false.");
    }
    return keys.text("approve-when");
  }
}
