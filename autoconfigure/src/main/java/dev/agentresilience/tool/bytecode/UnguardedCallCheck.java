package dev.agentresilience.tool.bytecode;

import static java.util.stream.Collectors.toSet;

import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.ProxyRules;
import dev.agentresilience.tool.ToolMethods;
import dev.agentresilience.tool.bytecode.CallSite.Member;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;

/**
 * Finds the code that invokes a guarded tool with no bean in between, so that nothing could guard
 * it at run time: Spring AI has no hook for a client, a model or a callback that is no bean.
 */
final class UnguardedCallCheck {
  private static final String AI = "org/springframework/ai/";
  private static final String MODEL = AI + "chat/model/ChatModel";
  private static final String MANAGER = AI + "model/tool/ToolCallingManager";
  private static final String CALLBACK = AI + "tool/ToolCallback";
  private static final String PROVIDER = AI + "tool/ToolCallbackProvider";
  private static final String EXECUTOR = "dev/langchain4j/service/tool/ToolExecutor";
  private static final String CONFIGURER =
      AI + "model/chat/client/autoconfigure/ChatClientBuilderConfigurer";

  private static final Set<String> GIVE_TOOLS =
      Set.of(
          "tools",
          "toolCallbacks",
          "options",
          "prompt",
          "defaultTools",
          "defaultToolCallbacks",
          "defaultOptions");

  private final ApplicationCode code;
  private final ModelTools tools;
  private final boolean hasTasks;

  /** What Spring or the configurer gives the guard. */
  private final Set<TrackedObject> configured;

  UnguardedCallCheck(ApplicationCode code, ModelTools tools, boolean hasTasks) {
    this.code = code;
    this.tools = tools;
    this.hasTasks = hasTasks;
    configured =
        Stream.concat(
                code.beans().stream(),
                code.calls().stream()
                    .filter(call -> call.called().owner().equals(CONFIGURER))
                    .flatMap(call -> call.arguments().stream()))
            .flatMap(value -> value.origins().stream())
            .collect(toSet());
  }

  List<Mistake> mistakes() {
    return code.calls().stream().flatMap(this::mistakeIn).toList();
  }

  private Stream<Mistake> mistakeIn(CallSite call) {
    if (givesToolsToUnguardedClient(call)) {
      return report(
          call,
          toolIn(call.arguments(), hasTasks),
          "to a ChatClient that is made by hand on a model that is no bean",
          "Make the model or the client a bean, or pass the client's builder through the"
              + " ChatClientBuilderConfigurer bean: configurer.configure(ChatClient.builder(model)).");
    } else if (startsUnguardedLoop(call)) {
      return report(
          call,
          toolIn(call.arguments().subList(0, 1), hasTasks),
          "to a ToolCallingManager that is no bean",
          "Inject the ToolCallingManager, or declare yours as a bean of that type.");
    } else if (invokesCallback(call)) {
      return report(
          call,
          toolIn(List.of(call.receiver()), false),
          "to a callback that is no bean, and calls that itself",
          "Make the tool's object or its ToolCallback a bean, and use the injected one.");
    } else if (addsToMcpServer(call)) {
      return report(
          call,
          toolIn(call.arguments(), false),
          "to an MCP server by hand",
          "Make the tool's object or its ToolCallback a bean, and use the injected one.");
    }
    return Stream.empty();
  }

  private static Stream<Mistake> report(
      CallSite call, @Nullable String tool, String route, String fix) {
    String cause = "It hands %s %s. Nothing could guard that call or see it fail.";
    return Stream.ofNullable(tool)
        .map(what -> new Mistake("Method " + call.where(), cause.formatted(what, route), fix));
  }

  private boolean givesToolsToUnguardedClient(CallSite call) {
    return call.called().owner().startsWith(ApplicationCode.CHAT_CLIENT)
        && GIVE_TOOLS.contains(call.called().name())
        && unconfigured(call.receiver())
            .filter(made -> made.called().owner().equals(ApplicationCode.CHAT_CLIENT))
            .filter(made -> made.receiver() == TrackedObject.NONE && !made.arguments().isEmpty())
            .anyMatch(made -> hasOwnModel(made.arguments().get(0)));
  }

  /** A model bean guards the tools in the very options that it is sent; a client sends a copy. */
  private boolean startsUnguardedLoop(CallSite call) {
    return call.called().name().equals("executeToolCalls")
        && is(call.called().owner(), MANAGER)
        && unconfigured(call.receiver()).anyMatch(UnguardedCallCheck::builds)
        && (hasOwnModel(call.arguments().get(1)) || comesFromClient(call.arguments().get(1)));
  }

  private static boolean comesFromClient(TrackedObject answer) {
    return answer.reach(held -> true).stream()
        .flatMap(origin -> Stream.ofNullable(origin.madeBy))
        .anyMatch(made -> made.called().owner().startsWith(ApplicationCode.CHAT_CLIENT));
  }

  /** A callback that wraps another is guarded as a whole. */
  private boolean invokesCallback(CallSite call) {
    Member called = call.called();
    return (called.name().equals("call") || called.name().startsWith("execute"))
        && isCallback(called.owner())
        && !isCallback(call.caller().owner());
  }

  private static boolean addsToMcpServer(CallSite call) {
    return call.called().owner().startsWith("io/modelcontextprotocol/server/")
        && Set.of("addTool", "tools").contains(call.called().name());
  }

  /** The calls that can have made it. */
  private Stream<CallSite> unconfigured(TrackedObject value) {
    return value.reach(held -> !ApplicationCode.isOfAiLibrary(held.type)).stream()
        .filter(origin -> !configured.contains(origin))
        .flatMap(origin -> Stream.ofNullable(origin.madeBy));
  }

  private boolean hasOwnModel(TrackedObject value) {
    return value.reach(held -> true).stream()
        .anyMatch(
            origin ->
                origin.madeBy != null
                    && builds(origin.madeBy)
                    && is(origin.type, MODEL)
                    && !takes(origin.madeBy, MODEL));
  }

  private static boolean builds(CallSite call) {
    Member called = call.called();
    return called.name().equals("<init>")
        || (called.name().equals("build") && ApplicationCode.isOfAiLibrary(called.owner()));
  }

  /** Such an object passes its calls on, and is judged by what it was given. */
  private boolean takes(CallSite call, String type) {
    return call.called().parameters().stream()
        .anyMatch(parameter -> is(TrackedObject.of(parameter).type, type));
  }

  /**
   * Describes the first tool that would go unguarded.
   *
   * @param beansToo a bean guards its own calls, but a task must also learn that one failed
   */
  private @Nullable String toolIn(List<TrackedObject> given, boolean beansToo) {
    return given.stream()
        .flatMap(value -> value.reach(held -> true).stream())
        .map(value -> describe(value, beansToo))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private @Nullable String describe(TrackedObject value, boolean beansToo) {
    Class<?> type = code.load(value.type);
    boolean isRaw = value.kind != TrackedObject.Kind.OTHER;
    if (!ApplicationCode.isOfAiLibrary(value.type)
        && ToolMethods.offeredBy(type).stream()
            .anyMatch(
                method ->
                    ToolMethods.isAnnotated(method)
                        ? isRaw || beansToo
                        : ToolMethods.listedName(method, tools::isListed) != null
                            && (isRaw || beansToo || !ProxyRules.canGuardListed(method, type)))) {
      return "the guarded tools of " + type.getName();
    }
    CallSite made = value.madeBy;
    if (made == null) {
      boolean isInjected = value.origins().size() == 1;
      return beansToo && isInjected && (is(value.type, CALLBACK) || is(value.type, PROVIDER))
          ? "a callback that may be a guarded tool"
          : null;
    }
    if (!makesCallback(made)) {
      return null;
    }
    List<String> names = namesGivenTo(made);
    if (names.isEmpty()) {
      return tools.hasListed() ? "a callback that may be under agent.resilience.tools" : null;
    }
    return names.stream()
        .filter(tools::isListed)
        .map(name -> "the tool " + name + ", which is under agent.resilience.tools,")
        .findFirst()
        .orElse(null);
  }

  /** Those for methods are judged by their objects. */
  private boolean makesCallback(CallSite call) {
    Member called = call.called();
    if (called.name().startsWith("getToolCallbacksFrom")) {
      return ApplicationCode.isOfAiLibrary(called.owner());
    }
    return (called.name().equals("<init>") || called.name().equals("builder"))
        && (is(called.owner(), CALLBACK) || is(called.owner(), PROVIDER))
        && Stream.of("tool/method/", "tool/augment/", "tool/Static")
            .noneMatch(part -> called.owner().startsWith(AI + part))
        && !takes(call, CALLBACK)
        && !takes(call, PROVIDER);
  }

  /** None where the name is known only at run time. */
  private static List<String> namesGivenTo(CallSite call) {
    return call.called().owner().equals(AI + "tool/function/FunctionToolCallback")
            && call.called().parameters().get(0).equals(Type.getType(String.class))
        ? call.arguments().get(0).origins().stream()
            .flatMap(origin -> Stream.ofNullable(origin.text))
            .toList()
        : List.of();
  }

  private boolean isCallback(String type) {
    return is(type, CALLBACK) || is(type, EXECUTOR);
  }

  private boolean is(@Nullable String type, String wanted) {
    Class<?> supertype = code.load(wanted);
    return supertype != Object.class && supertype.isAssignableFrom(code.load(type));
  }
}
