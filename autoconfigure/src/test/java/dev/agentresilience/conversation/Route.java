package dev.agentresilience.conversation;

import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.agent.tool.ToolSpecifications;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.service.AiServiceStreamingEvent;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolErrorHandlerResult;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.aop.support.AopUtils;
import reactor.adapter.JdkFlowAdapter;

/** The ways in which an application holds a conversation with tools. */
enum Route {
  SPRING_AI,
  SPRING_AI_STREAM,
  SPRING_AI_OWN_PROCESSOR,
  HAND_MADE,
  HAND_MADE_STREAM,
  LANGCHAIN4J,
  LANGCHAIN4J_OWN_HANDLERS,
  LANGCHAIN4J_OWN_EXECUTORS,
  LANGCHAIN4J_CONCURRENT,
  LANGCHAIN4J_FUTURE,
  LANGCHAIN4J_STREAM,
  LANGCHAIN4J_EAGER_STREAM,
  LANGCHAIN4J_PUBLISHER;

  static final int LANGCHAIN4J_ROUND_TRIPS = 6;

  interface Assistant {
    String chat(String question);

    CompletableFuture<String> chatLater(String question);

    TokenStream stream(String question);

    Flow.Publisher<AiServiceStreamingEvent> publish(String question);
  }

  String ask(Desk desk, String question, Object tools) {
    return switch (this) {
      case SPRING_AI, SPRING_AI_OWN_PROCESSOR, HAND_MADE ->
          client(desk).prompt(question).tools(tools).call().content();
      case SPRING_AI_STREAM, HAND_MADE_STREAM ->
          String.join(
              "",
              client(desk).prompt(question).tools(tools).stream().content().collectList().block());
      case LANGCHAIN4J -> service(desk).tools(tools).build().chat(question);
      case LANGCHAIN4J_OWN_HANDLERS ->
          service(desk)
              .tools(tools)
              .toolExecutionErrorHandler((failure, context) -> ToolErrorHandlerResult.text("Mine"))
              .toolArgumentsErrorHandler((failure, context) -> ToolErrorHandlerResult.text("Mine"))
              .build()
              .chat(question);
      case LANGCHAIN4J_OWN_EXECUTORS ->
          service(desk).toolProvider(new OwnExecutors(tools)).build().chat(question);
      case LANGCHAIN4J_CONCURRENT ->
          service(desk).tools(tools).executeToolsConcurrently().build().chat(question);
      case LANGCHAIN4J_FUTURE -> service(desk).tools(tools).build().chatLater(question).join();
      case LANGCHAIN4J_STREAM -> join(service(desk).tools(tools).build().stream(question));
      case LANGCHAIN4J_EAGER_STREAM ->
          join(service(desk).tools(tools).executeToolsConcurrently().build().stream(question));
      case LANGCHAIN4J_PUBLISHER ->
          JdkFlowAdapter.flowPublisherToFlux(service(desk).tools(tools).build().publish(question))
              .ofType(AiServiceStreamingEvent.FinalResponseEvent.class)
              .blockLast()
              .chatResponse()
              .aiMessage()
              .text();
    };
  }

  /** Whether the application replaces what the model is told of a failure. */
  boolean wordsFailures() {
    return this == SPRING_AI_OWN_PROCESSOR || this == LANGCHAIN4J_OWN_HANDLERS;
  }

  private ChatClient client(Desk desk) {
    if (this == HAND_MADE || this == HAND_MADE_STREAM) {
      return ChatClient.create(desk.app.get(ChatModel.class));
    }
    ChatClient.Builder builder = desk.app.get(ChatClient.Builder.class);
    if (this == SPRING_AI_OWN_PROCESSOR) {
      ToolCallingManager own =
          ToolCallingManager.builder()
              .toolExecutionExceptionProcessor(failure -> "Mine")
              .maxCallsPerTool(6)
              .build();
      builder.defaultAdvisors(ToolCallingAdvisor.builder().toolCallingManager(own).build());
    }
    return builder.build();
  }

  static AiServices<Assistant> service(Desk desk) {
    return AiServices.builder(Assistant.class)
        .chatModel(desk.app.get(dev.langchain4j.model.chat.ChatModel.class))
        .streamingChatModel(desk.app.get(StreamingChatModel.class))
        .maxToolCallingRoundTrips(LANGCHAIN4J_ROUND_TRIPS);
  }

  private static String join(TokenStream stream) {
    CompletableFuture<String> end = new CompletableFuture<>();
    stream
        .onPartialResponse(part -> {})
        .onCompleteResponse(whole -> end.complete(whole.aiMessage().text()))
        .onError(end::completeExceptionally)
        .start();
    return end.join();
  }

  /** Such executors give an exception's message as the result, and throw nothing. */
  private record OwnExecutors(Object tools) implements ToolProvider {
    @Override
    public ToolProviderResult provideTools(ToolProviderRequest request) {
      ToolProviderResult.Builder provided = ToolProviderResult.builder();
      for (Method method : AopUtils.getTargetClass(tools).getMethods()) {
        if (method.isAnnotationPresent(dev.langchain4j.agent.tool.Tool.class)) {
          ToolSpecification offered = ToolSpecifications.toolSpecificationFrom(method);
          provided.add(offered, new DefaultToolExecutor(tools, method));
        }
      }
      return provided.build();
    }

    @Override
    public boolean isDynamic() {
      return true;
    }
  }
}
