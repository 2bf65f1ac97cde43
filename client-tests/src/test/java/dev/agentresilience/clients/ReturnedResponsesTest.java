package dev.agentresilience.clients;

import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.slack.api.Slack;
import com.slack.api.SlackConfig;
import com.slack.api.methods.response.chat.ChatPostMessageResponse;
import dev.agentresilience.clients.GuardedCalls.Ending;
import feign.Feign;
import feign.RequestLine;
import feign.Retryer;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.Call;
import retrofit2.Retrofit;
import retrofit2.http.POST;

/** Errors that a client returns as a value. */
class ReturnedResponsesTest {
  private static final Reply OK = Reply.json(200, "{\"ok\":true}");
  private static final Reply THROTTLE = Reply.json(429, "{}").header("Retry-After", "7");

  @AutoClose private static final GuardedCalls tools = new GuardedCalls();

  @AutoClose private Service service;
  @AutoClose private Slack slack;

  interface ByRetrofit {
    @POST("/orders")
    Call<ResponseBody> order();
  }

  interface ByFeign {
    @RequestLine("POST /orders")
    feign.Response order();
  }

  private Callable<?> client(String name, Reply... replies) throws IOException {
    service = Service.answering(replies);
    String url = service.url();
    OkHttpClient okHttp =
        new OkHttpClient.Builder().retryOnConnectionFailure(!name.endsWith("one try")).build();
    Request request = new Request.Builder().url(url).post(RequestBody.create(new byte[0])).build();
    return switch (name.split(" ", 2)[0]) {
      case "OkHttp" -> () -> okHttp.newCall(request).execute();
      case "Retrofit" ->
          () ->
              new Retrofit.Builder()
                  .baseUrl(url)
                  .client(okHttp)
                  .build()
                  .create(ByRetrofit.class)
                  .order()
                  .execute();
      case "Feign" ->
          Feign.builder().retryer(new Retryer.Default(1, 1, 5)).target(ByFeign.class, url)::order;
      case "webhook" -> () -> slack().send(url, "{\"text\":\"Hello\"}");
      default ->
          () ->
              slack()
                  .methods("xoxb-dummy")
                  .chatPostMessage(post -> post.channel("C1").text("Hello"));
    };
  }

  private Slack slack() {
    if (slack == null) {
      SlackConfig config = new SlackConfig();
      config.setMethodsEndpointUrlPrefix(service.url() + "/");
      config.setStatsEnabled(false);
      slack = Slack.getInstance(config);
    }
    return slack;
  }

  private static Reply slackError(String error) {
    return Reply.json(200, "{\"ok\":false,\"error\":\"" + error + "\"}");
  }

  @ParameterizedTest
  @CsvSource({
    "OkHttp, 502, true", "Retrofit, 502, true", "Feign, 502, true", "webhook, 502, true",
    "OkHttp, 404, false", "Retrofit, 404, false", "Feign, 404, false", "webhook, 404, false",
    "OkHttp, 200, false", "Retrofit, 200, false", "Feign, 200, false", "webhook, 200, false"
  })
  void theStatusDecidesOnARetryAndTheLastResponseIsReturned(
      String name, int status, boolean retried) throws IOException {
    Ending ending = tools.read(client(name, Reply.json(status, "{}")));

    assertThat(ending.result()).isNotInstanceOf(Exception.class).asString().contains("" + status);
    assertThat(service.requests()).isEqualTo(retried ? MAX_ATTEMPTS : 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"OkHttp", "Retrofit", "Feign", "webhook"})
  void aThrottleIsWaitedFor(String name) throws IOException {
    Ending ending = tools.read(client(name, THROTTLE, OK));

    assertThat(ending.waits().get(0)).isGreaterThanOrEqualTo(Duration.ofSeconds(7));
    assertThat(service.requests()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "OkHttp with one try, true",
    "Retrofit with one try, true",
    "OkHttp, false",
    "Retrofit, false",
    "Feign, false",
    "webhook, false"
  })
  void aThrottleLetsAnEffectRunAgainOnlyIfTheClientCannotHaveResent(String name, boolean runsAgain)
      throws IOException {
    Ending ending = tools.once(client(name, THROTTLE, OK));

    assertThat(ending.isUnknown()).isEqualTo(!runsAgain);
    assertThat(service.requests()).isEqualTo(runsAgain ? 2 : 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"OkHttp", "Retrofit", "Feign"})
  void aRefusalAfterAFirstTryThatArrivedIsNoProof(String name) throws IOException {
    Reply first = name.equals("Feign") ? Reply.DROP : Reply.json(408, "{}");

    Ending ending = tools.once(client(name, first, THROTTLE, OK));

    assertThat(ending.isUnknown()).isTrue();
    assertThat(service.requests()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"OkHttp", "Feign"})
  void aDiscardedResponseIsClosedAndTheLastIsLeftUnread(String name) throws IOException {
    String body = "x".repeat(20_000);
    Callable<?> client = client(name, Reply.json(502, body));
    List<InputStream> bodies = new ArrayList<>();

    tools.read(
        () -> {
          Object response = client.call();
          bodies.add(
              response instanceof okhttp3.Response okHttp
                  ? okHttp.body().byteStream()
                  : ((feign.Response) response).body().asInputStream());
          return response;
        });

    assertThat(bodies).hasSize(MAX_ATTEMPTS);
    assertThatThrownBy(bodies.get(0)::read).hasMessageContaining("closed");
    assertThatThrownBy(bodies.get(1)::read).hasMessageContaining("closed");
    assertThat(bodies.get(2)).hasContent(body);
  }

  @Test
  void feignsRefusalIsProofWhereTheDomainSaysThatItsClientSendsOnce() throws IOException {
    try (GuardedCalls declared = new GuardedCalls("retry.client-sends-once=true")) {
      Ending ending = declared.once(client("Feign", THROTTLE, OK));

      assertThat(((feign.Response) ending.result()).status()).isEqualTo(200);
      assertThat(service.requests()).isEqualTo(2);
    }
  }

  @Test
  void retrofitsErrorBodyIsReadAndStillThereForTheCaller() throws IOException {
    String body = "{\"error\":{\"code\":\"insufficient_quota\"}}";

    Ending ending = tools.read(client("Retrofit", Reply.json(429, body)));

    assertThat(service.requests()).isOne();
    assertThat(((retrofit2.Response<?>) ending.result()).errorBody().string()).isEqualTo(body);
  }

  @Test
  void slacksPassingErrorsAreRetried() throws IOException {
    Reply throttle = slackError("ratelimited").header("Retry-After", "7");

    Ending ending = tools.read(client("Slack", slackError("internal_error"), throttle, OK));

    assertThat(((ChatPostMessageResponse) ending.result()).isOk()).isTrue();
    assertThat(ending.waits().get(1)).isGreaterThanOrEqualTo(Duration.ofSeconds(7));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Slack", "webhook"})
  void slacksRefusalOfAMessageIsReturnedAsItIs(String name) throws IOException {
    Reply refusal =
        name.equals("Slack")
            ? slackError("channel_not_found")
            : Reply.json(404, "channel_not_found");

    Ending ending = tools.once(client(name, refusal));

    assertThat(ending.result())
        .isNotInstanceOf(Exception.class)
        .asString()
        .contains("channel_not_found");
    assertThat(service.requests()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"fatal_error", "ratelimited", "name_taken"})
  void slacksOtherErrorsMayFollowATryThatArrived(String error) throws IOException {
    Ending ending = tools.once(client("Slack", Reply.json(408, "{}"), slackError(error), OK));

    assertThat(ending.isUnknown()).isTrue();
    assertThat(service.requests()).isEqualTo(2);
  }
}
