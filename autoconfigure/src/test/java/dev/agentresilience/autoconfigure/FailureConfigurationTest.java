package dev.agentresilience.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Failure;
import dev.agentresilience.Failure.Kind;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.effect.ResultCodec;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.ResponseReader;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.adapter.ValueAdapter;
import java.net.ConnectException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.Order;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.client.HttpServerErrorException;

class FailureConfigurationTest {

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withBean(Timekeeper.class, ManualTime::new)
          .withUserConfiguration(FailureConfiguration.class);

  @Configuration(proxyBeanMethods = false)
  static class Classifiers {

    @Bean
    @Order(2)
    FailureClassifier later() {
      return thrown -> Failure.permanent();
    }

    @Bean
    @Order(1)
    FailureClassifier earlier() {
      return thrown -> Failure.exhausted();
    }
  }

  @Test
  void usesTheLibrariesThatArePresent() {
    runner.run(
        context -> {
          FailureRules rules = context.getBean(FailureRules.class);
          ResultCodec codec = context.getBean(ResultCodec.class);
          ResolvableType type =
              ResolvableType.forClassWithGenerics(ResponseEntity.class, String.class);

          assertThat(context.getBeansOfType(ExceptionReader.class)).hasSize(10);
          assertThat(
                  rules
                      .ofThrown(new HttpServerErrorException(HttpStatus.BAD_GATEWAY), List.of())
                      .retryable())
              .isTrue();
          assertThat(rules.ofThrown(new QueryTimeoutException("slow"), List.of()).retryable())
              .isTrue();
          assertThat(rules.ofReturned(ResponseEntity.status(429).build(), false).kind())
              .isEqualTo(Kind.THROTTLED);
          assertThat(codec.read(codec.write(ResponseEntity.ok("a"), type, 1_024), type))
              .isEqualTo(ResponseEntity.ok("a"));
        });
  }

  @Test
  void startsWithoutThem() {
    runner
        .withClassLoader(
            new FilteredClassLoader(
                "org.springframework.web",
                "org.springframework.http",
                "org.springframework.dao",
                "org.springframework.mail",
                "jakarta.mail",
                "com.anthropic",
                "com.openai",
                "dev.langchain4j"))
        .run(
            context -> {
              assertThat(context)
                  .hasSingleBean(ResultCodec.class)
                  .doesNotHaveBean(ResponseReader.class)
                  .doesNotHaveBean(ValueAdapter.class);
              assertThat(context.getBeansOfType(ExceptionReader.class))
                  .as("the readers that know their clients by name")
                  .containsOnlyKeys("agentResilienceGrpcReader", "agentResilienceDriverReader");
              assertThat(
                      context
                          .getBean(FailureRules.class)
                          .ofThrown(new ConnectException(), List.of())
                          .notApplied())
                  .isTrue();
            });
  }

  @Test
  void asksClassifiersInTheirOrder() {
    runner
        .withUserConfiguration(Classifiers.class)
        .run(
            context ->
                assertThat(
                        context
                            .getBean(FailureRules.class)
                            .ofThrown(new ConnectException(), List.of())
                            .kind())
                    .isEqualTo(Kind.EXHAUSTED));
  }
}
