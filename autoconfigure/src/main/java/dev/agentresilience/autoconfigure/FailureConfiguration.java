package dev.agentresilience.autoconfigure;

import dev.agentresilience.effect.ResultCodec;
import dev.agentresilience.failure.DataAccessReader;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.ResponseReader;
import dev.agentresilience.failure.protocol.DriverReader;
import dev.agentresilience.failure.protocol.GrpcReader;
import dev.agentresilience.failure.protocol.MailSenderReader;
import dev.agentresilience.failure.protocol.SmtpReader;
import dev.agentresilience.http.MediaTypeAdapter;
import dev.agentresilience.http.ResponseEntityAdapter;
import dev.agentresilience.http.ResponseEntityReader;
import dev.agentresilience.http.RestClientReader;
import dev.agentresilience.http.WebClientReader;
import dev.agentresilience.langchain4j.LangChain4jReader;
import dev.agentresilience.springai.provider.AnthropicReader;
import dev.agentresilience.springai.provider.OpenAiReader;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import dev.agentresilience.value.adapter.ValueAdapter;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Classification and stored results, with readers for the optional libraries that are present. */
@Configuration(proxyBeanMethods = false)
class FailureConfiguration {

  @Bean
  ApplicationExtensions agentResilienceExtensions(ConfigurableListableBeanFactory beans) {
    return new ApplicationExtensions(beans);
  }

  @Bean
  FailureRules agentResilienceFailureRules(
      ApplicationExtensions extensions,
      ObjectProvider<ExceptionReader> exceptionReaders,
      ObjectProvider<ResponseReader> responseReaders,
      Timekeeper time) {
    return new FailureRules(
        extensions.classifiers(),
        exceptionReaders.orderedStream().toList(),
        responseReaders.orderedStream().toList(),
        time);
  }

  @Bean
  ValueCodec agentResilienceValueCodec(ObjectProvider<ValueAdapter> adapters) {
    return new ValueCodec(adapters.orderedStream().toList());
  }

  @Bean
  ResultCodec agentResilienceResultCodec(ValueCodec values) {
    return new ResultCodec(values);
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.http.MediaType")
  ValueAdapter agentResilienceMediaTypeAdapter() {
    return new MediaTypeAdapter();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.http.ResponseEntity")
  ValueAdapter agentResilienceResponseEntityAdapter() {
    return new ResponseEntityAdapter();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.web.client.RestClientResponseException")
  ExceptionReader agentResilienceRestClientReader() {
    return new RestClientReader();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.http.ResponseEntity")
  ResponseReader agentResilienceResponseEntityReader() {
    return new ResponseEntityReader();
  }

  @Bean
  @ConditionalOnClass(
      name = "org.springframework.web.reactive.function.client.WebClientResponseException")
  ExceptionReader agentResilienceWebClientReader() {
    return new WebClientReader();
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.dao.TransientDataAccessException")
  ExceptionReader agentResilienceDataAccessReader() {
    return new DataAccessReader();
  }

  @Bean
  ExceptionReader agentResilienceGrpcReader() {
    return new GrpcReader();
  }

  @Bean
  ExceptionReader agentResilienceDriverReader() {
    return new DriverReader();
  }

  @Bean
  @ConditionalOnClass(name = "jakarta.mail.MessagingException")
  ExceptionReader agentResilienceSmtpReader() {
    return new SmtpReader();
  }

  @Bean
  @ConditionalOnClass(
      name = {"jakarta.mail.MessagingException", "org.springframework.mail.MailSender"})
  ExceptionReader agentResilienceMailSenderReader() {
    return new MailSenderReader();
  }

  @Bean
  @ConditionalOnClass(name = "com.anthropic.errors.AnthropicServiceException")
  ExceptionReader agentResilienceAnthropicReader() {
    return new AnthropicReader();
  }

  @Bean
  @ConditionalOnClass(name = "com.openai.errors.OpenAIServiceException")
  ExceptionReader agentResilienceOpenAiReader() {
    return new OpenAiReader();
  }

  @Bean
  @ConditionalOnClass(name = "dev.langchain4j.exception.HttpException")
  ExceptionReader agentResilienceLangChain4jReader() {
    return new LangChain4jReader();
  }
}
