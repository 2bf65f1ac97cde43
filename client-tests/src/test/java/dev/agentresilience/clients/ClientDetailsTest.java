package dev.agentresilience.clients;

import static dev.agentresilience.clients.GuardedCalls.MAX_ATTEMPTS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.javanet.NetHttpTransport;
import dev.agentresilience.clients.GuardedCalls.Ending;
import dev.agentresilience.failure.Causes;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLConnection;
import java.time.Duration;
import java.util.List;
import org.apache.hc.core5.http.HttpHost;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.opensearch.client.json.jackson.JacksonJsonpMapper;
import org.opensearch.client.opensearch.OpenSearchClient;
import org.opensearch.client.opensearch.generic.OpenSearchGenericClient.ClientOptions;
import org.opensearch.client.opensearch.generic.Requests;
import org.opensearch.client.transport.httpclient5.ApacheHttpClient5TransportBuilder;
import retrofit2.HttpException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.services.sqs.SqsClient;

/** Bodies, and what is particular to one client. */
class ClientDetailsTest {
  @AutoClose private static final GuardedCalls calls = new GuardedCalls();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          AWS | 400 | {'__type':'com.amazonaws.sqs#RequestThrottled'} | 3
          AWS | 400 | {'__type':'RequestTimeoutException'} | 3
          AWS | 429 | {'__type':'ThrottlingException','message':'Too many tokens per day'} | 1
          GOOGLE_GENAI | 429 | {'error':{'message':'Quota','details':[{'violations':[{'quotaId':'RequestsPerDay'}]}]}} | 1
          GOOGLE_GENAI | 429 | {'error':{'message':'Your prepayment credits are depleted.'}} | 1
          AZURE | 429 | {'error':{'code':'insufficient_quota'}} | 1
          FEIGN | 429 | {'error':{'code':'insufficient_quota'}} | 1
          RETROFIT | 429 | {'error':{'code':'insufficient_quota'}} | 1
          SLACK | 400 | {'ok':false,'error':'ratelimited'} | 3
          STRIPE | 409 | {'error':{'type':'invalid_request_error','code':'idempotency_key_in_use'}} | 3
          TWILIO | 403 | {'message':'Rate limit exceeded','status':403} | 3
          GITHUB | 422 | {'errors':[{'message':'was submitted too quickly'}]} | 3
          GOOGLE_HTTP | 403 | {'error':{'errors':[{'reason':'userRateLimitExceeded'}]}} | 3
          ELASTICSEARCH | 403 | {'error':{'type':'throttling','reason':'No.'},'status':403} | 3
          ELASTICSEARCH_REST_CLIENT | 429 | {'error':{'code':'insufficient_quota'}} | 1
          OPENSEARCH | 429 | {'error':{'code':'insufficient_quota'}} | 1
          """)
  void theBodyOverridesTheStatus(Client client, int status, String body, int requests)
      throws IOException {
    Reply reply = new Reply(status, client.error(status).headers(), body.replace('\'', '"'));
    try (Service service = Service.answering(reply)) {
      Ending ending = calls.read(() -> client.post(service.url(), false));

      assertThat(service.requests()).as("%s", ending).isEqualTo(requests);
    }
  }

  /** Twilio's client drops the status of a body that is no JSON. */
  @ParameterizedTest
  @EnumSource(names = "TWILIO", mode = EnumSource.Mode.EXCLUDE)
  void aGatewaysPageIsAnOutage(Client client) throws IOException {
    Reply page = Reply.json(502, "<html>Bad Gateway</html>").header("Content-Type", "text/html");
    try (Service service = Service.answering(page)) {
      Ending ending = calls.read(() -> client.post(service.url(), false));

      assertThat(service.requests()).as("%s", ending).isEqualTo(MAX_ATTEMPTS);
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = {"RETROFIT", "SLACK", "GOOGLE_HTTP", "HTTPCLIENT5", "JSOUP", "FEIGN", "STRIPE"})
  void aRefusalAfterARedirectIsNoProof(Client client) throws IOException {
    Reply created = Reply.json(303, "{}").header("Location", "/orders/1");
    try (Service service = Service.answering(created, client.error(404))) {
      Ending ending = calls.once(() -> client.post(service.url(), client == Client.GOOGLE_HTTP));

      assertThat(ending.isUnknown()).as("%s", ending).isTrue();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"AWS", "HTTPCLIENT5", "RETROFIT", "SLACK", "ELASTICSEARCH"})
  void aFailedConnectOfOneTryIsProof(Client client) throws IOException {
    try (Service service = Service.goingDownAfter(client.error(503))) {
      calls.once(() -> client.post(service.url(), false));

      Ending ending = calls.once(() -> client.post(service.url(), false));

      assertThat(ending.isUnknown()).as("%s", ending).isFalse();
      assertThat(ending.attempts()).isEqualTo(MAX_ATTEMPTS);
      assertThat(service.requests()).isOne();
    }
  }

  /** The JDK sends a POST with no body again after a dropped connection, and tells nobody. */
  @Test
  void googlesCountOfOneTryIsNoProof() throws IOException {
    try (Service service =
        Service.answering(Reply.DROP, Reply.json(429, "{}"), Reply.json(200, "{}"))) {
      Ending ending =
          calls.once(
              () ->
                  new NetHttpTransport()
                      .createRequestFactory()
                      .buildPostRequest(new GenericUrl(service.url()), null)
                      .execute()
                      .getStatusCode());

      assertThat(ending.isUnknown()).as("%s", ending).isTrue();
      assertThat(ending.attempts()).isOne();
      assertThat(service.requests()).isLessThan(3);
    }
  }

  @Test
  void awsTimeoutIsRetriedAndProvesNothing() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        SqsClient sqs =
            Client.sqs("http://127.0.0.1:" + silent.getLocalPort())
                .overrideConfiguration(options -> options.apiCallTimeout(Duration.ofMillis(50)))
                .build()) {
      Ending ending = calls.read(sqs::listQueues);

      assertThat(Causes.of((Throwable) ending.result()))
          .hasAtLeastOneElementOfType(ApiCallTimeoutException.class);
      assertThat(ending.attempts()).isEqualTo(MAX_ATTEMPTS);
      assertThat(calls.once(sqs::listQueues).isUnknown()).isTrue();
    }
  }

  @Test
  void aDeclinedCardIsProofAfterStripesOwnRetry() throws IOException {
    Reply declined = Reply.json(402, "{\"error\":{\"type\":\"card_error\"}}");
    try (Service service = Service.answering(Client.STRIPE.error(500), declined)) {
      Ending ending = calls.once(() -> Client.STRIPE.post(service.url(), true));

      assertThat(ending.result()).isInstanceOf(com.stripe.exception.CardException.class);
      assertThat(service.requests()).isEqualTo(2);
    }
  }

  @Test
  void aKeyThatStripeHasSeenIsNoProof() throws IOException {
    Reply seen = Reply.json(400, "{\"error\":{\"type\":\"idempotency_error\"}}");
    try (Service service = Service.answering(seen)) {
      assertThat(calls.once(() -> Client.STRIPE.post(service.url(), false)).isUnknown()).isTrue();
    }
  }

  @Test
  void openSearchsGenericClientGoesByTheStatus() throws IOException {
    try (Service service = Service.answering(Reply.json(404, "{}"));
        var transport =
            ApacheHttpClient5TransportBuilder.builder(HttpHost.create(URI.create(service.url())))
                .setMapper(new JacksonJsonpMapper())
                .build()) {
      var client =
          new OpenSearchClient(transport)
              .generic()
              .withClientOptions(ClientOptions.throwOnHttpErrors());
      Ending ending =
          calls.read(() -> client.execute(Requests.builder().endpoint("/o").method("GET").build()));

      assertThat(ending.attempts()).as("%s", ending).isOne();
      assertThat(calls.statusIn(ending)).isEqualTo(404);
    }
  }

  @Test
  void stripesThrottleIsProofOnlyIfTheJdkResendsNoPost() throws IOException {
    boolean sentOnce =
        ManagementFactory.getRuntimeMXBean()
            .getInputArguments()
            .contains("-Dsun.net.http.retryPost=false");
    try (Service service = Service.answering(Client.STRIPE.throttle(1), Client.STRIPE.error(400))) {
      Ending ending = calls.once(() -> Client.STRIPE.post(service.url(), false));

      assertThat(ending.isUnknown()).isEqualTo(!sentOnce);
      assertThat(service.requests()).isEqualTo(sentOnce ? 2 : 1);
    }
  }

  @Test
  void aRefusalProvesNothingAfterUrlConnectionHasResentAPost() throws IOException {
    try (Service refusing =
            Service.answering(Reply.DROP, Reply.json(429, "{}"), Reply.json(200, "{}"));
        Service down = Service.goingDownAfter(Reply.DROP)) {
      for (Service service : List.of(refusing, down)) {
        Ending ending =
            calls.once(
                () -> {
                  URLConnection post = URI.create(service.url()).toURL().openConnection();
                  post.setDoOutput(true);
                  post.getOutputStream().write('1');
                  return post.getInputStream().read();
                });

        assertThat(ending.isUnknown()).as("%s", ending).isTrue();
        assertThat(ending.attempts()).isOne();
      }
    }
  }

  @Test
  void theApplicationCanStillReadRetrofitsErrorBody() throws IOException {
    try (Service service = Service.answering(Reply.json(404, "{\"id\":7}"))) {
      Ending ending = calls.read(() -> Client.RETROFIT.post(service.url(), false));

      HttpException refusal = (HttpException) Causes.unwrap((Throwable) ending.result());
      assertThat(refusal.response().errorBody().string()).isEqualTo("{\"id\":7}");
    }
  }

  @Test
  void gitHubsSpentLimitIsWaitedOutUntilItsReset() throws IOException {
    Reply spent =
        Reply.json(403, "{}")
            .header("Date", "Thu, 05 Nov 2026 12:00:00 GMT")
            .header("X-RateLimit-Remaining", "0")
            .header("X-RateLimit-Reset", "1793880040");
    try (Service service = Service.answering(spent, Client.GITHUB.error(400))) {
      Ending ending = calls.read(() -> Client.GITHUB.post(service.url(), false));

      assertThat(service.requests()).isEqualTo(2);
      assertThat(ending.waits().get(0)).isGreaterThanOrEqualTo(Duration.ofSeconds(40));
    }
  }
}
