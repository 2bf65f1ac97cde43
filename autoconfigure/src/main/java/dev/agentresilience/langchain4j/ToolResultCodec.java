package dev.agentresilience.langchain4j;

import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.service.tool.ToolExecutionResult;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The stored form of a tool's result. A mere text follows {@code =}, and all else is JSON. */
final class ToolResultCodec {
  private static final String TEXT = "=";

  private final StoredParts parts;
  private final @Nullable ResolvableType objectType;

  /** The type is that of the object which the tool returns; null if that is not to be stored. */
  ToolResultCodec(ValueCodec values, @Nullable ResolvableType objectType) {
    parts = new StoredParts(values);
    this.objectType = objectType;
  }

  String write(ToolExecutionResult result) {
    ObjectNode json = StoredParts.JSON.createObjectNode();
    if (result.isError()) {
      json.put("error", true);
    }
    // No model sees a result's attributes, so one that cannot be stored changes no request.
    parts.writeAttributes(result.attributes(), json);
    if (objectType != null && result.result() != null) {
      try {
        json.set("object", parts.write(result.result(), objectType));
      } catch (UnfitValueException unfit) {
        json.put("objectLost", true);
      }
    }
    List<Content> contents = result.resultContents();
    if (contents.size() == 1 && contents.get(0) instanceof TextContent only) {
      return json.isEmpty() ? TEXT + only.text() : json.put("text", only.text()).toString();
    }
    if (!contents.isEmpty()) {
      json.set("contents", StoredParts.writeContents(contents));
    }
    return json.toString();
  }

  /** Whether the tool returned an object that could not be stored. */
  static boolean lacksObject(String stored) {
    return !stored.startsWith(TEXT) && StoredParts.JSON.readTree(stored).has("objectLost");
  }

  ToolExecutionResult read(String stored) {
    ToolExecutionResult.Builder result = ToolExecutionResult.builder();
    if (stored.startsWith(TEXT)) {
      return result.resultText(stored.substring(TEXT.length())).build();
    }
    JsonNode json = StoredParts.JSON.readTree(stored);
    if (json.has("contents")) {
      result.resultContents(StoredParts.readContents(json.path("contents")));
    } else {
      result.resultTextSupplier(() -> json.path("text").stringValue(null));
    }
    if (objectType != null && json.has("object")) {
      result.result(parts.read(json.path("object"), objectType));
    }
    return result.isError(json.has("error")).attributes(parts.readAttributes(json)).build();
  }
}
