package dev.agentresilience.tool.listed;

import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.ToolCatalog;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tools by the names under which models call them, for every AI library alike. */
public final class ModelTools {

  private final Engine engine;
  private final ToolCatalog catalog;
  private final FailureRules rules;
  private final ToolTargets targets;
  private final Map<String, ListedTool> listed = new LinkedHashMap<>();

  public ModelTools(
      Engine engine,
      ToolCatalog catalog,
      FailureRules rules,
      Map<String, ToolSettings> settings,
      ConfigurableListableBeanFactory beans) {
    this.engine = engine;
    this.catalog = catalog;
    this.rules = rules;
    targets = new ToolTargets(beans);
    settings.forEach(
        (name, tool) ->
            listed.put(DomainNames.canonical(name), new ListedTool(name, tool, catalog, beans)));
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

  public ToolTargets targets() {
    return targets;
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

  @Nullable ListedTool listed(String name) {
    return listed.get(DomainNames.canonical(name));
  }

  /**
   * Calls a tool that gives text: under its settings if it has any, and else exactly once.
   *
   * @param schema the JSON Schema of the input
   */
  public @Nullable String call(String name, String schema, String input, Invocation body)
      throws Throwable {
    return ListedMethod.textOf(callForValue(name, schema, input, body));
  }

  /** The same for a body that may give more than text. */
  @Nullable Object callForValue(String name, String schema, String input, Invocation body)
      throws Throwable {
    ListedTool tool = listed(name);
    return tool == null ? body.run() : tool.call(schema, input, body);
  }

  public FailureRules rules() {
    return rules;
  }

  /** Classifies a failure as the tool's domain would. */
  public Verdict verdictOn(String name, Throwable failure) {
    ToolSpec spec = specOf(name);
    return rules.ofThrown(
        failure,
        spec == null
            ? List.of()
            : engine.domain(spec.domain()).definition().settings().retry().transientExceptions());
  }
}
