package dev.agentresilience.manual.calls;

import org.springframework.context.annotation.Bean;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.services.sqs.SqsClient;

/** The example of docs/clients.md. */
class Queues {
  @Bean
  SqsClient sqs() {
    return SqsClient.builder()
        .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()))
        .build();
  }
}
