package dev.agentresilience.autoconfigure.aot;

import static org.springframework.aot.hint.MemberCategory.ACCESS_DECLARED_FIELDS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_DECLARED_CONSTRUCTORS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_DECLARED_METHODS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import dev.agentresilience.failure.ClientTable;
import dev.agentresilience.model.Guarded;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.util.ClassUtils;

/** What the library loads as a resource or reaches by reflection, whatever the application. */
final class LibraryHints implements RuntimeHintsRegistrar {

  /** The private fields of other libraries that the adapters read, as {@code type#field}. */
  static final List<String> FIELDS =
      List.of(
          "dev.langchain4j.http.client.jdk.JdkHttpClient#delegate",
          "dev.langchain4j.http.client.log.LoggingHttpClient#delegateHttpClient",
          "dev.langchain4j.model.anthropic.AnthropicChatModel#client",
          "dev.langchain4j.model.anthropic.AnthropicStreamingChatModel#client",
          "dev.langchain4j.model.anthropic.internal.client.DefaultAnthropicClient#httpClient",
          "dev.langchain4j.model.openai.OpenAiChatModel#client",
          "dev.langchain4j.model.openai.OpenAiEmbeddingModel#client",
          "dev.langchain4j.model.openai.OpenAiStreamingChatModel#client",
          "dev.langchain4j.model.openai.internal.DefaultOpenAiClient#httpClient",
          "dev.langchain4j.service.tool.DefaultToolExecutor#methodToInvoke",
          "dev.langchain4j.service.tool.DefaultToolExecutor#object",
          "io.modelcontextprotocol.client.McpAsyncClient#transport",
          "io.modelcontextprotocol.client.McpSyncClient#delegate",
          "org.apache.hc.client5.http.impl.classic.ExecChainElement#handler",
          "org.apache.hc.client5.http.impl.classic.ExecChainElement#next",
          "org.apache.hc.client5.http.impl.classic.InternalHttpClient#execChain",
          "org.springframework.ai.anthropic.AnthropicChatOptions#toolCallbacks",
          "org.springframework.ai.chat.client.DefaultChatClient$DefaultChatClientRequestSpec#toolCallingAdvisorBuilder",
          "org.springframework.ai.chat.client.DefaultChatClientBuilder#defaultRequest",
          "org.springframework.ai.chat.client.advisor.DefaultAroundAdvisorChain#observationConvention",
          "org.springframework.ai.chat.client.advisor.ToolCallingAdvisor$Builder#toolCallingManager",
          "org.springframework.ai.chat.memory.MessageWindowChatMemory#chatMemoryRepository",
          "org.springframework.ai.mcp.AsyncMcpToolCallback#mcpClient",
          "org.springframework.ai.mcp.SyncMcpToolCallback#mcpClient",
          "org.springframework.ai.mcp.annotation.method.tool.AbstractMcpToolMethodCallback#toolMethod",
          "org.springframework.ai.mcp.annotation.method.tool.AbstractMcpToolMethodCallback#toolObject",
          "org.springframework.ai.model.tool.DefaultToolCallingChatOptions#toolCallbacks",
          "org.springframework.ai.model.tool.DefaultToolCallingManager#resolutionFallbackEnabled",
          "org.springframework.ai.model.tool.DefaultToolCallingManager#toolCallbackResolver",
          "org.springframework.ai.model.tool.DefaultToolCallingManager#toolExecutionExceptionProcessor",
          "org.springframework.ai.openai.OpenAiChatOptions#toolCallbacks",
          "org.springframework.ai.tool.method.MethodToolCallback#toolMethod",
          "org.springframework.ai.tool.method.MethodToolCallback#toolObject",
          "org.springframework.http.client.BufferingClientHttpRequestWrapper#request",
          "org.springframework.http.client.HttpComponentsClientHttpRequest#httpClient",
          "org.springframework.http.client.HttpComponentsClientHttpRequest#httpContext",
          "org.springframework.http.client.HttpComponentsClientHttpRequest#httpRequest",
          "org.springframework.http.client.JdkClientHttpRequest#httpClient",
          "org.springframework.http.client.JettyClientHttpRequest#request",
          "org.springframework.http.client.ReactorClientHttpRequest#httpClient",
          "org.springframework.http.client.SimpleClientHttpRequest#connection",
          "org.springframework.http.client.reactive.HttpComponentsClientHttpRequest#byteBufferFlux",
          "org.springframework.http.client.reactive.HttpComponentsClientHttpRequest#context",
          "org.springframework.http.client.reactive.JdkClientHttpConnector#bufferFactory",
          "org.springframework.http.client.reactive.JdkClientHttpConnector#cookieParser",
          "org.springframework.http.client.reactive.JdkClientHttpConnector#httpClient",
          "org.springframework.http.client.reactive.JdkClientHttpConnector#readTimeout",
          "org.springframework.http.client.support.HttpAccessor#requestFactory",
          "org.springframework.web.client.DefaultRestClient#clientRequestFactory",
          "org.springframework.web.client.DefaultRestClientBuilder#requestFactory",
          "org.springframework.web.reactive.function.client.DefaultWebClient#exchangeFunction",
          "org.springframework.web.reactive.function.client.DefaultWebClientBuilder#connector",
          "org.springframework.web.reactive.function.client.ExchangeFunctions$DefaultExchangeFunction#connector");

  /** The builders and clients that are proxied, so that their requests are tracked or sent once. */
  static final List<String> PROXIED =
      List.of(
          "org.springframework.web.client.RestClient$Builder",
          "org.springframework.web.reactive.function.client.WebClient$Builder",
          "software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeAsyncClient",
          "software.amazon.awssdk.services.bedrockruntime.BedrockRuntimeClient");

  /** The interfaces by which a model of a final class is proxied. */
  private static final List<String> MODELS =
      List.of(
          "org.springframework.ai.chat.model.ChatModel",
          "org.springframework.ai.embedding.EmbeddingModel");

  /** Optional types that are looked for, or whose methods are called, by name. */
  static final List<String> NAMED =
      List.of(
          "com.fasterxml.jackson.databind.JsonNode",
          "com.stripe.model.StripeObject",
          "com.zaxxer.hikari.HikariDataSource",
          "dev.langchain4j.model.anthropic.AnthropicTokenUsage",
          "dev.langchain4j.model.anthropic.internal.api.AnthropicStreamingException",
          "dev.langchain4j.model.chat.ChatModel",
          "dev.langchain4j.model.chat.StreamingChatModel",
          "dev.langchain4j.service.AiServices",
          "io.lettuce.core.RedisClient",
          "io.modelcontextprotocol.spec.McpSchema$CallToolRequest",
          "jakarta.mail.SendFailedException",
          "jakarta.validation.Validator",
          "org.h2.Driver",
          "org.springframework.ai.anthropic.AnthropicChatOptions",
          "org.springframework.ai.chat.model.ChatModel",
          "org.springframework.ai.embedding.EmbeddingModel",
          "org.springframework.ai.mcp.SyncMcpToolCallback",
          "org.springframework.ai.openai.OpenAiChatOptions",
          "org.springframework.ai.openai.OpenAiEmbeddingModel",
          "org.springframework.ai.tool.ToolCallback",
          "org.springframework.data.domain.Page",
          "org.springframework.data.redis.connection.RedisConnectionFactory",
          "org.springframework.jdbc.datasource.ConnectionHolder",
          "org.springframework.mail.MailSender",
          "org.springframework.security.web.csrf.CsrfToken",
          "org.springframework.security.web.csrf.CsrfTokenRequestAttributeHandler$SupplierCsrfToken",
          "org.springframework.security.web.csrf.DefaultCsrfToken",
          "org.springframework.security.web.server.csrf.DefaultCsrfToken",
          "org.springframework.transaction.annotation.Transactional",
          "org.springframework.transaction.support.TransactionSynchronizationManager",
          "org.springframework.web.context.request.RequestContextHolder",
          "reactor.core.publisher.Flux",
          "software.amazon.awssdk.awscore.AwsResponse");

  /** The types through which the failures of gRPC, gax, MongoDB, Kafka and SMTP are read. */
  private static final List<String> OF_PROTOCOLS =
      List.of(
          "com.google.api.gax.rpc.ApiException",
          "com.google.api.gax.rpc.ErrorDetails",
          "com.google.api.gax.rpc.StatusCode",
          "com.google.protobuf.Any",
          "com.google.protobuf.Duration",
          "com.google.rpc.RetryInfo",
          "com.google.rpc.Status",
          "com.mongodb.MongoCommandException",
          "com.mongodb.MongoException",
          "io.grpc.Metadata",
          "io.grpc.Metadata$Key",
          "io.grpc.Status",
          "io.grpc.StatusException",
          "io.grpc.StatusRuntimeException",
          "io.grpc.protobuf.StatusProto",
          "org.apache.kafka.common.errors.ThrottlingQuotaExceededException",
          "org.bson.BsonInt32",
          "org.bson.BsonInt64",
          "org.eclipse.angus.mail.smtp.SMTPAddressFailedException",
          "org.eclipse.angus.mail.smtp.SMTPSendFailedException",
          "org.eclipse.angus.mail.smtp.SMTPSenderFailedException");

  /** The types whose methods are called by name because only Spring AI 2.1 has them. */
  private static final List<String> OF_SPRING_AI_21 =
      List.of(
          "org.springframework.ai.chat.messages.AssistantMessage",
          "org.springframework.ai.chat.messages.part.OpaquePayload",
          "org.springframework.ai.chat.messages.part.ReasoningPart",
          "org.springframework.ai.chat.messages.ToolResponseMessage$Builder",
          "org.springframework.ai.chat.metadata.ChatGenerationMetadata",
          "org.springframework.ai.chat.metadata.DefaultChatGenerationMetadata",
          "org.springframework.ai.openai.responses.OpenAiResponsesChatOptions",
          "org.springframework.ai.openai.responses.OpenAiResponsesChatOptions$Builder",
          "org.springframework.ai.openai.responses.OpenAiResponsesException");

  /** The types that are read, copied or built by reflection when a conversation is recorded. */
  private static final List<String> RECORDED =
      Stream.of(
              "anthropic.AnthropicChatModel$AnthropicThinkingContent",
              "anthropic.AnthropicChatOptions",
              "anthropic.AnthropicWebSearchResult",
              "anthropic.Citation",
              "chat.client.advisor.MessageChatMemoryAdvisor",
              "chat.messages.AbstractMessage",
              "chat.messages.AssistantMessage$Builder",
              "chat.messages.part.MediaPart",
              "chat.messages.part.OpaquePayload",
              "chat.messages.part.ReasoningPart",
              "chat.messages.part.TextPart",
              "chat.messages.part.ToolCallPart",
              "chat.messages.part.ToolResultPart",
              "chat.messages.part.UnknownPart",
              "chat.metadata.DefaultChatGenerationMetadataBuilder",
              "openai.OpenAiChatOptions")
          .map(name -> "org.springframework.ai." + name)
          .toList();

  /** The same for LangChain4j. */
  private static final List<String> OF_LANGCHAIN4J =
      Stream.of(
              "memory.chat.MessageWindowChatMemory",
              "memory.chat.TokenWindowChatMemory",
              "model.anthropic.AnthropicChatRequestParameters",
              "model.anthropic.AnthropicServerToolResult",
              "model.anthropic.AnthropicServerToolResult$Builder",
              "model.bedrock.BedrockTokenUsage",
              "model.chat.request.DefaultChatRequestParameters",
              "model.googleai.GoogleAiGeminiTokenUsage",
              "model.openai.OpenAiChatRequestParameters",
              "model.openai.OpenAiTokenUsage",
              "model.openai.OpenAiTokenUsage$InputTokensDetails")
          .map(name -> "dev.langchain4j." + name)
          .toList();

  /** The types of providers whose fields lead to their clients, or that are reached by name. */
  private static final List<String> OF_PROVIDERS =
      List.of(
          "com.google.genai.ApiClient",
          "com.google.genai.Client",
          "org.springframework.ai.bedrock.converse.BedrockProxyChatModel",
          "org.springframework.ai.deepseek.DeepSeekChatModel",
          "org.springframework.ai.deepseek.api.DeepSeekApi",
          "org.springframework.ai.google.genai.GoogleGenAiChatModel",
          "org.springframework.ai.google.genai.GoogleGenAiChatOptions",
          "org.springframework.ai.google.genai.metadata.GoogleGenAiUsage",
          "org.springframework.ai.mistralai.MistralAiChatModel",
          "org.springframework.ai.mistralai.api.MistralAiApi",
          "org.springframework.ai.ollama.OllamaChatModel",
          "org.springframework.ai.ollama.api.OllamaApi");

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    for (String extension : List.of("lua", "sql", "html", "css", "js")) {
      hints.resources().registerPattern("dev/agentresilience/**/*." + extension);
    }
    for (String field : FIELDS) {
      String[] parts = field.split("#", 2);
      hints.reflection().registerTypeIfPresent(loader, parts[0], type -> type.withField(parts[1]));
    }
    for (String name : Stream.concat(NAMED.stream(), OF_SPRING_AI_21.stream()).toList()) {
      hints.reflection().registerTypeIfPresent(loader, name, INVOKE_PUBLIC_METHODS);
    }
    for (String name : Stream.concat(RECORDED.stream(), OF_LANGCHAIN4J.stream()).toList()) {
      hints
          .reflection()
          .registerTypeIfPresent(
              loader,
              name,
              MemberCategory.ACCESS_DECLARED_FIELDS,
              MemberCategory.INVOKE_DECLARED_CONSTRUCTORS,
              MemberCategory.INVOKE_DECLARED_METHODS,
              MemberCategory.UNSAFE_ALLOCATED);
    }
    for (String name : OF_PROTOCOLS) {
      hints
          .reflection()
          .registerTypeIfPresent(
              loader, name, INVOKE_PUBLIC_METHODS, MemberCategory.ACCESS_PUBLIC_FIELDS);
    }
    hints.reflection().registerTypeIfPresent(loader, ClientTable.AWS_URL_CONNECTION);
    ClientTable.accessors(loader)
        .forEach(accessor -> hints.reflection().registerMethod(accessor, ExecutableMode.INVOKE));
    for (String name : OF_PROVIDERS) {
      hints
          .reflection()
          .registerTypeIfPresent(
              loader, name, MemberCategory.ACCESS_DECLARED_FIELDS, INVOKE_PUBLIC_METHODS);
    }
    for (String name : PROXIED) {
      if (ClassUtils.isPresent(name, loader)) {
        hints.proxies().registerJdkProxy(TypeReference.of(name));
        hints.reflection().registerType(TypeReference.of(name), INVOKE_PUBLIC_METHODS);
      }
    }
    for (String name : MODELS) {
      if (ClassUtils.isPresent(name, loader)) {
        hints
            .proxies()
            .registerJdkProxy(
                AopProxyUtils.completeJdkProxyInterfaces(
                    ClassUtils.resolveClassName(name, loader), Guarded.class));
      }
    }
    String manager = "org.springframework.ai.model.tool.ToolCallingManager";
    if (ClassUtils.isPresent(manager, loader)) {
      Class<?> type = ClassUtils.resolveClassName(manager, loader);
      hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(type));
      hints.reflection().registerType(type, INVOKE_PUBLIC_METHODS);
    }
    try {
      registerOwnData(hints, loader);
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  /**
   * Whatever Jackson may meet in a store or the endpoint. Found rather than listed, since most are
   * private to their packages, and read without being loaded, since some need optional libraries.
   */
  private static void registerOwnData(RuntimeHints hints, @Nullable ClassLoader loader)
      throws IOException {
    MetadataReaderFactory readers = new SimpleMetadataReaderFactory(loader);
    for (Resource file :
        new PathMatchingResourcePatternResolver(loader)
            .getResources("classpath*:dev/agentresilience/**/*.class")) {
      AnnotationMetadata type = readers.getMetadataReader(file).getAnnotationMetadata();
      if (Record.class.getName().equals(type.getSuperClassName())
          || Enum.class.getName().equals(type.getSuperClassName())
          || type.getAnnotationTypes().stream().anyMatch(name -> name.contains(".jackson."))) {
        hints
            .reflection()
            .registerType(
                TypeReference.of(type.getClassName()),
                ACCESS_DECLARED_FIELDS,
                INVOKE_DECLARED_CONSTRUCTORS,
                INVOKE_DECLARED_METHODS);
      }
    }
  }
}
