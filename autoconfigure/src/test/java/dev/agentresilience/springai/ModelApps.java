package dev.agentresilience.springai;

import dev.agentresilience.quota.QuotaStatus.LimitUse;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.util.ClassUtils;

/** Applications with Spring AI's own auto-configuration, whose SDKs talk to one provider. */
final class ModelApps implements AfterEachCallback {
  final ModelProvider provider = new ModelProvider();
  private final Apps apps = new Apps();

  /** One model, of "anthropic" or "openai", in the domain {@code model}. */
  App of(String sdk, Class<?>... beans) {
    return with(beans)
        .properties("spring.ai.model.chat=" + sdk)
        .domain("model", "retry.initial-delay=1ms");
  }

  /** A chain of the models "claude", "gpt" or any other of Anthropic's, each in its own domain. */
  App chain(List<String> models, Class<?>... beans) {
    App app = with(beans);
    for (String model : models) {
      String entry = "chat.models[" + models.indexOf(model) + "].";
      String bean = model.equals("gpt") ? "openAiChatModel" : "anthropicChatModel";
      app.settings(entry + "bean=" + bean, entry + "domain=" + model)
          .domain(model, "preset=model", "retry.initial-delay=1ms");
      if (!model.equals("gpt") && !model.equals("claude")) {
        app.settings(entry + "model=" + model);
      }
    }
    return app;
  }

  /** One model on OpenAI's Responses API, which Spring AI 2.0 lacks. */
  App responses() throws ClassNotFoundException {
    return with(Class.forName(
            "org.springframework.ai.model.openai.autoconfigure.OpenAiResponsesChatAutoConfiguration"))
        .properties("spring.ai.model.chat=openai", "spring.ai.openai.chat.api=responses");
  }

  App with(Class<?>... beans) {
    return bare(Stream.concat(Stream.of(beans), Stream.of(SpringAi.class)).toArray(Class[]::new));
  }

  App bare(Class<?>... beans) {
    return apps.of(beans).properties(provider.properties());
  }

  static boolean isSpringAi21() {
    return ClassUtils.isPresent("org.springframework.ai.chat.messages.part.MessagePart", null);
  }

  static long used(App app, String domain, String dimension) {
    return app.domainNamed(domain).quota().status().limits().stream()
        .filter(limit -> limit.dimension().equals(dimension))
        .mapToLong(LimitUse::used)
        .sum();
  }

  static long counted(App app, String counter) {
    return (long)
        app.get(MeterRegistry.class).find(counter).counters().stream()
            .mapToDouble(Counter::count)
            .sum();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    apps.afterEach(context);
    try {
      provider.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
