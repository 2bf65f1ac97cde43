package dev.agentresilience.springai.mcp;

import dev.agentresilience.springai.conversation.BeanMethodTypes;
import dev.agentresilience.tool.listed.ModelTools;
import io.modelcontextprotocol.server.McpServerFeatures;
import io.modelcontextprotocol.server.McpStatelessServerFeatures;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Wraps the lists of tools from which Spring AI builds an MCP server, of all four kinds. */
public final class McpServerHook implements BeanPostProcessor {
  private static final Set<Class<?>> KINDS =
      Set.of(
          McpServerFeatures.SyncToolSpecification.class,
          McpServerFeatures.AsyncToolSpecification.class,
          McpStatelessServerFeatures.SyncToolSpecification.class,
          McpStatelessServerFeatures.AsyncToolSpecification.class);

  private final ConfigurableListableBeanFactory beans;
  private final Supplier<ModelTools> tools;

  public McpServerHook(ConfigurableListableBeanFactory beans, Supplier<ModelTools> tools) {
    this.beans = beans;
    this.tools = tools;
  }

  /** It goes by the declared type, because reading any list could load it from a database. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof List<?> list
            && KINDS.contains(BeanMethodTypes.of(name, beans).getGeneric(0).toClass())
        ? list.stream().map(this::wrap).collect(Collectors.toCollection(ArrayList::new))
        : bean;
  }

  private Object wrap(Object specification) {
    if (specification instanceof McpServerFeatures.SyncToolSpecification plain) {
      return new McpServerFeatures.SyncToolSpecification(
          plain.tool(), new McpServerTool(plain.tool(), tools.get()).blocking(plain.callHandler()));
    }
    if (specification instanceof McpServerFeatures.AsyncToolSpecification plain) {
      return new McpServerFeatures.AsyncToolSpecification(
          plain.tool(), new McpServerTool(plain.tool(), tools.get()).reactive(plain.callHandler()));
    }
    if (specification instanceof McpStatelessServerFeatures.SyncToolSpecification plain) {
      return new McpStatelessServerFeatures.SyncToolSpecification(
          plain.tool(), new McpServerTool(plain.tool(), tools.get()).blocking(plain.callHandler()));
    }
    var plain = (McpStatelessServerFeatures.AsyncToolSpecification) specification;
    return new McpStatelessServerFeatures.AsyncToolSpecification(
        plain.tool(), new McpServerTool(plain.tool(), tools.get()).reactive(plain.callHandler()));
  }
}
