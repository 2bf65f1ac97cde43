package dev.agentresilience.tool;

import dev.agentresilience.call.Conversation;
import dev.agentresilience.call.Engine;
import dev.agentresilience.call.Invocation;
import dev.agentresilience.call.ToolSpec;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.store.DomainNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tools by the names under which models call them, for every AI library alike. */
public final class ModelTools {
  private static final Log log = LogFactory.getLog(ModelTools.class);

  private final Engine engine;
  private final ToolCatalog catalog;
  private final FailureRules rules;
  private final ToolObjects objects;
  private final Map<String, ListedTool> listed = new LinkedHashMap<>();

  public ModelTools(
      Engine engine,
      ToolCatalog catalog,
      FailureRules rules,
      List<ToolSettings> settings,
      ConfigurableListableBeanFactory beans) {
    this.engine = engine;
    this.catalog = catalog;
    this.rules = rules;
    objects = new ToolObjects(beans);
    for (ToolSettings tool : settings) {
      listed.put(DomainNames.canonical(tool.name()), new ListedTool(tool, catalog, beans));
    }
  }

  /** What is wrong under {@code tools}, once the catalog has scanned the beans. */
  public List<Mistake> mistakes() {
    List<Mistake> mistakes = new ArrayList<>();
    listed.values().forEach(tool -> mistakes.addAll(tool.report().mistakes()));
    catalog.annotatedNames().stream()
        .map(DomainNames::canonical)
        .distinct()
        .filter(listed::containsKey)
        .map(listed::get)
        .forEach(
            tool ->
                mistakes.add(
                    new Mistake(
                        tool.report().where(),
                        "A method with @AgentTool has this name too.",
                        "Remove these keys or the annotation, or rename one of the tools.")));
    return mistakes;
  }

  public Engine engine() {
    return engine;
  }

  public ToolObjects objects() {
    return objects;
  }

  public boolean hasListed() {
    return !listed.isEmpty();
  }

  public boolean isListed(String name) {
    return listed(name) != null;
  }

  /** Null for a tool that has neither an annotation nor settings. */
  public @Nullable ToolSpec specOf(String name) {
    ListedTool tool = listed(name);
    return tool == null ? catalog.offeredAs(name) : tool.spec();
  }

  private @Nullable ListedTool listed(String name) {
    return listed.get(DomainNames.canonical(name));
  }

  /**
   * Calls a tool that gives text: under its settings if it has any, and else exactly once.
   *
   * @param schema the JSON Schema of the input
   */
  public @Nullable String call(String name, String schema, String input, Invocation body)
      throws Throwable {
    ListedTool tool = listed(name);
    return tool == null
        ? (String) body.run()
        : tool.call(schema, input, () -> GuardLayers.inside(name, body));
  }

  /**
   * Begins a call that the conversation's model has asked for.
   *
   * @param schema the JSON Schema of the input
   */
  public ModelToolCall askedFor(
      Conversation conversation, String name, String schema, String input) {
    return new ModelToolCall(this, conversation, name, schema, input);
  }

  /** Notes that the token limit stopped the model's answer in this tool call. */
  public static void cutOff(Conversation conversation, String name, @Nullable String input) {
    conversation.cutOffIn(name, JsonArguments.hashOf(input == null ? "" : input));
  }

  /** All that another application's model is told of a failure. */
  public String lineFor(String name, Throwable failure) {
    return lineFor(name, failure, specOf(name) == null);
  }

  /** It is logged, since no caller will see the failure. */
  String lineFor(String name, Throwable failure, boolean mayHaveActed) {
    ToolSpec spec = specOf(name);
    List<Class<? extends Throwable>> alsoTransient =
        spec == null
            ? List.of()
            : engine.domain(spec.domain()).definition().settings().retry().transientExceptions();
    String refusal = ModelErrorMessage.refusalIn(failure);
    if (refusal != null) {
      // The text is the application's, and may quote arguments.
      log.debug("Told the model that tool " + name + " refuses", failure);
      return refusal;
    }
    return logged(
        ModelErrorMessage.of(name, failure, rules.ofThrown(failure, alsoTransient), mayHaveActed),
        failure);
  }

  public String lineForBadArguments(String name, Throwable failure) {
    return logged(ModelErrorMessage.ofBadArguments(name), failure);
  }

  /** The exception may quote arguments, so it shows only where someone asks for it. */
  private static String logged(String line, Throwable failure) {
    StackTraceElement[] trace = failure.getStackTrace();
    log.warn(
        "Told the model \"%s\" for %s%s"
            .formatted(
                line, failure.getClass().getName(), trace.length == 0 ? "" : " at " + trace[0]));
    log.debug("The failure behind it", failure);
    return line;
  }
}
