package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.WithoutJars;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.util.ClassUtils;

class WithoutSpringAiTest {
  private static final String ABSENT =
      "(spring-ai|mcp|anthropic|openai|reactor|reactive-streams|spring-webflux|lettuce|langchain4j-[0-9])";

  @AutoClose private final ModelProvider provider = new ModelProvider();

  @Test
  void aStreamIsGuardedWithNeitherReactorNorAiServices() throws Exception {
    provider.answer(error(503), text("Hel", "lo"));
    try (WithoutJars loader = new WithoutJars(ABSENT)) {
      assertThat(ClassUtils.isPresent("reactor.core.publisher.Flux", loader)).isFalse();

      Object parts =
          loader
              .loadClass(Application.class.getName())
              .getMethod("stream", String.class)
              .invoke(null, provider.url() + "/v1");

      assertThat(parts).isEqualTo(List.of("Hel", "lo"));
    }
  }

  public static class Application {
    public static List<String> stream(String url) throws Exception {
      StreamingChatModel model =
          OpenAiStreamingChatModel.builder().baseUrl(url).modelName("gpt").build();
      try (App app =
          App.of()
              .bean(StreamingChatModel.class, model)
              .domain("model", "retry.initial-delay=1ms")
              .start()) {
        ModelBeanTest.Listener listener = new ModelBeanTest.Listener();
        app.get(StreamingChatModel.class).chat("Hi", listener);
        listener.end.get(60, SECONDS);
        return listener.parts;
      }
    }
  }
}
