package dev.agentresilience.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import java.util.Map;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.awscore.DefaultAwsResponseMetadata;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.http.SdkHttpResponse;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;
import software.amazon.awssdk.services.sqs.model.ReceiveMessageResponse;

/** An effect that returns what AWS's SDK gave it. */
class AwsResultTest {
  static class Queue {
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public ReceiveMessageResponse take(String id) {
      MessageAttributeValue bytes =
          MessageAttributeValue.builder().binaryValue(SdkBytes.fromUtf8String("é")).build();
      ReceiveMessageResponse.Builder response =
          ReceiveMessageResponse.builder()
              .messages(
                  Message.builder().md5OfBody("5").messageAttributes(Map.of("a", bytes)).build());
      response.responseMetadata(DefaultAwsResponseMetadata.create(Map.of("AWS_REQUEST_ID", "r-1")));
      response.sdkHttpResponse(
          SdkHttpResponse.builder().statusCode(200).putHeader("A", "b").build());
      return response.build();
    }
  }

  @Test
  void awsResponseComesBackWithItsFieldsStatusAndRequestId() {
    try (App app = App.of(Queue.class).start()) {
      ReceiveMessageResponse first = app.get(Queue.class).take("1");
      ReceiveMessageResponse replayed = app.get(Queue.class).take("1");

      assertThat(replayed).isNotSameAs(first);
      assertThat(replayed.messages()).isEqualTo(first.messages());
      assertThat(replayed.responseMetadata().requestId()).isEqualTo("r-1");
      assertThat(replayed.sdkHttpResponse().isSuccessful()).isTrue();
      assertThat(replayed.sdkHttpResponse().firstMatchingHeader("a")).contains("b");
    }
  }
}
