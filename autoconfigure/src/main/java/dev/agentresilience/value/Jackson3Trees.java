package dev.agentresilience.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BinaryNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.POJONode;

/** The nodes of Jackson 3. */
final class Jackson3Trees extends JsonTrees<JsonNode> {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  Jackson3Trees() {
    super(JsonNode.class);
  }

  @Override
  @Nullable Iterable<Map.Entry<String, JsonNode>> propertiesOf(JsonNode node) {
    return node.isObject() ? node.properties() : null;
  }

  @Override
  @Nullable Iterable<JsonNode> elementsOf(JsonNode node) {
    return node.isArray() ? node : null;
  }

  @Override
  @Nullable Object contentOf(JsonNode leaf) {
    return switch (leaf.getNodeType()) {
      case STRING -> leaf.stringValue();
      case NUMBER -> leaf.numberValue();
      case BOOLEAN -> leaf.booleanValue();
      case BINARY -> ((BinaryNode) leaf).binaryValue();
      case POJO -> new Pojo(((POJONode) leaf).getPojo());
      case MISSING -> Missing.NODE;
      default -> null;
    };
  }

  @Override
  JsonNode object(Map<String, JsonNode> properties) {
    return NODES.objectNode().setAll(properties);
  }

  @Override
  JsonNode array(List<JsonNode> elements) {
    return NODES.arrayNode().addAll(elements);
  }

  @Override
  JsonNode leaf(@Nullable Object content) {
    if (content instanceof Number number) {
      return number(number);
    }
    if (content instanceof String text) {
      return NODES.stringNode(text);
    }
    if (content instanceof Boolean truth) {
      return NODES.booleanNode(truth);
    }
    if (content instanceof byte[] bytes) {
      return NODES.binaryNode(bytes);
    }
    if (content instanceof Pojo pojo) {
      return NODES.pojoNode(pojo.value());
    }
    return content == Missing.NODE ? NODES.missingNode() : NODES.nullNode();
  }

  private static JsonNode number(Number number) {
    if (number instanceof BigDecimal decimal) {
      return DecimalNode.valueOf(decimal);
    }
    if (number instanceof BigInteger big) {
      return NODES.numberNode(big);
    }
    if (number instanceof Double value) {
      return NODES.numberNode(value);
    }
    if (number instanceof Float value) {
      return NODES.numberNode(value);
    }
    if (number instanceof Long value) {
      return NODES.numberNode(value);
    }
    return number instanceof Short value
        ? NODES.numberNode(value)
        : NODES.numberNode(number.intValue());
  }
}
