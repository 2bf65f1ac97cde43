package dev.agentresilience.agent;

import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.tool.listed.JsonArguments;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Tells a model that a result is not of the call as it wrote it. */
public final class ResultNote {
  private static final String CHANGED =
      "A person approved this call with other arguments than yours, and those were used.";
  private static final String EARLIER =
      "This call did not run. The result is that of an earlier call for the same item, which may have been worded differently.";

  private final ObjectNode note = JsonNodeFactory.instance.objectNode();

  private ResultNote() {}

  /**
   * Null where there is nothing to tell.
   *
   * @param written the input as the model wrote it
   */
  static @Nullable ResultNote of(String written, @Nullable ModelToolCallContext made) {
    if (made == null) {
      return null;
    }
    ObjectNode changed = changesIn(written, made);
    if (changed.isEmpty() && !made.isEarlierCallsResult()) {
      return null;
    }
    ResultNote result = new ResultNote();
    result.note.put("note", made.isEarlierCallsResult() ? EARLIER : CHANGED);
    if (!changed.isEmpty()) {
      result.note.set("changedArguments", changed);
    }
    return result;
  }

  /** What follows the message about a failure. */
  static String afterFailure(String written, @Nullable ModelToolCallContext made) {
    ObjectNode changed = made == null ? null : changesIn(written, made);
    return changed == null || changed.isEmpty() ? "" : " " + CHANGED + " They were: " + changed;
  }

  private static ObjectNode changesIn(String written, ModelToolCallContext made) {
    ObjectNode changed = JsonNodeFactory.instance.objectNode();
    if (made.follows() != null) {
      ObjectNode before = JsonArguments.treeOf(written);
      ObjectNode after = JsonArguments.treeOf(made.input());
      before.propertyNames().stream().filter(name -> !after.has(name)).forEach(changed::putNull);
      after
          .propertyStream()
          .filter(argument -> !argument.getValue().equals(before.get(argument.getKey())))
          .forEach(argument -> changed.set(argument.getKey(), argument.getValue()));
    }
    return changed;
  }

  /** As JSON, since some providers take no other result. */
  public String around(String result) {
    return note.deepCopy().set("result", jsonOf(result)).toString();
  }

  private static JsonNode jsonOf(String result) {
    try {
      JsonNode json = JsonArguments.read(result);
      return json.isMissingNode() ? JsonNodeFactory.instance.stringNode(result) : json;
    } catch (JacksonException plainText) {
      return JsonNodeFactory.instance.stringNode(result);
    }
  }

  /** As a part of its own, for a result that has several. */
  public String alone() {
    return note.toString();
  }
}
