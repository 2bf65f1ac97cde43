package dev.agentresilience.clients;

import co.elastic.clients.elasticsearch.ElasticsearchClient;
import co.elastic.clients.json.jackson.Jackson3JsonpMapper;
import co.elastic.clients.transport.ElasticsearchTransport;
import co.elastic.clients.transport.rest5_client.Rest5ClientTransport;
import co.elastic.clients.transport.rest5_client.low_level.Rest5Client;
import co.elastic.clients.transport.rest_client.RestClientTransport;
import com.azure.core.annotation.BodyParam;
import com.azure.core.annotation.Host;
import com.azure.core.annotation.HostParam;
import com.azure.core.annotation.Post;
import com.azure.core.annotation.ServiceInterface;
import com.azure.core.http.HttpPipelineBuilder;
import com.azure.core.http.jdk.httpclient.JdkHttpClientBuilder;
import com.azure.core.http.policy.FixedDelayOptions;
import com.azure.core.http.policy.RetryOptions;
import com.azure.core.http.policy.RetryPolicy;
import com.azure.core.http.rest.RestProxy;
import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.genai.types.HttpOptions;
import com.google.genai.types.HttpRetryOptions;
import com.slack.api.Slack;
import com.slack.api.SlackConfig;
import com.slack.api.util.http.SlackHttpClient;
import com.stripe.StripeClient;
import com.twilio.http.NetworkHttpClient;
import com.twilio.http.TwilioRestClient;
import com.twilio.rest.api.v2010.account.Message;
import com.twilio.type.PhoneNumber;
import feign.Feign;
import feign.RequestLine;
import feign.Retryer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.util.TimeValue;
import org.elasticsearch.client.RestClient;
import org.jsoup.Jsoup;
import org.kohsuke.github.GitHubAbuseLimitHandler;
import org.kohsuke.github.GitHubBuilder;
import org.kohsuke.github.GitHubRateLimitHandler;
import org.opensearch.client.json.jackson.JacksonJsonpMapper;
import org.opensearch.client.opensearch.OpenSearchClient;
import org.opensearch.client.transport.httpclient5.ApacheHttpClient5TransportBuilder;
import retrofit2.Retrofit;
import retrofit2.http.POST;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.SqsClientBuilder;

/**
 * The real clients, each sending one POST to the address that it is given. With its retries on, a
 * client's waits are made short where it has a setting for them.
 */
enum Client {
  AWS {
    @Override
    Object post(String url, boolean retries) {
      var strategy =
          retries
              ? AwsRetryStrategy.standardRetryStrategy().toBuilder()
                  .backoffStrategy(BackoffStrategy.retryImmediately())
                  .throttlingBackoffStrategy(BackoffStrategy.retryImmediately())
                  .build()
              : AwsRetryStrategy.doNotRetry();
      try (SqsClient sqs =
          sqs(url).overrideConfiguration(options -> options.retryStrategy(strategy)).build()) {
        return sqs.sendMessage(message -> message.queueUrl(url + "/q").messageBody("ship"));
      }
    }

    @Override
    String body(int status) {
      return "{\"__type\":\"com.amazonaws.sqs#Failed\",\"message\":\"No.\"}";
    }
  },

  GOOGLE_GENAI {
    @Override
    Object post(String url, boolean retries) {
      var retry = HttpRetryOptions.builder().attempts(retries ? 2 : 1).initialDelay(0.001);
      try (var client =
          com.google.genai.Client.builder()
              .apiKey("test")
              .vertexAI(false)
              .httpOptions(HttpOptions.builder().baseUrl(url).retryOptions(retry).build())
              .build()) {
        return client.models.generateContent("gemini-test", "Hello", null);
      }
    }

    @Override
    Reply throttle(int seconds) {
      return Reply.json(
          429,
          """
          {"error": {"code": 429, "message": "Quota exceeded.", "details": [
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "%ds"}]}}"""
              .formatted(seconds));
    }
  },

  AZURE {
    @Override
    Object post(String url, boolean retries) {
      var delay = new FixedDelayOptions(retries ? 1 : 0, Duration.ofMillis(1));
      var pipeline =
          new HttpPipelineBuilder()
              .httpClient(new JdkHttpClientBuilder().build())
              .policies(new RetryPolicy(new RetryOptions(delay)))
              .build();
      return RestProxy.create(AzureOrders.class, pipeline).place(url, "order");
    }
  },

  FEIGN {
    @Override
    Object post(String url, boolean retries) {
      return Feign.builder()
          .retryer(retries ? new Retryer.Default(1, 1, 2) : Retryer.NEVER_RETRY)
          .target(FeignOrders.class, url)
          .place("order");
    }
  },

  RETROFIT {
    @Override
    Object post(String url, boolean retries) throws Exception {
      return new Retrofit.Builder()
          .baseUrl(url.replace("127.0.0.1", "localhost"))
          .client(okHttp(retries))
          .build()
          .create(RetrofitOrders.class)
          .place()
          .get();
    }
  },

  SLACK {
    @Override
    Object post(String url, boolean retries) throws Exception {
      SlackConfig config = new SlackConfig();
      config.setMethodsEndpointUrlPrefix(url.replace("127.0.0.1", "localhost") + "/");
      config.setStatsEnabled(false);
      return Slack.getInstance(config, new SlackHttpClient(okHttp(retries)))
          .methods("xoxb-test")
          .chatPostMessage(message -> message.channel("C1").text("shipped"));
    }

    @Override
    String body(int status) {
      return "{\"ok\":false,\"error\":\"failed\"}";
    }
  },

  STRIPE {
    @Override
    Object post(String url, boolean retries) throws Exception {
      return StripeClient.builder()
          .setApiKey("test")
          .setApiBase(url)
          .setMaxNetworkRetries(retries ? 1 : 0)
          .build()
          .v1()
          .customers()
          .create();
    }

    @Override
    String body(int status) {
      return "{\"error\":{\"type\":\"api_error\",\"message\":\"No.\"}}";
    }
  },

  TWILIO {
    @Override
    Object post(String url, boolean retries) {
      // Twilio's host is no setting, so each request is made anew for the test's address.
      var http =
          new NetworkHttpClient(apache(retries)) {
            @Override
            public com.twilio.http.Response reliableRequest(com.twilio.http.Request request) {
              return retries ? super.reliableRequest(request) : makeRequest(request);
            }

            @Override
            public com.twilio.http.Response makeRequest(com.twilio.http.Request request) {
              return super.makeRequest(new com.twilio.http.Request(request.getMethod(), url));
            }
          };
      PhoneNumber number = new PhoneNumber("+15005550006");
      return Message.creator(number, number, "shipped")
          .create(new TwilioRestClient.Builder("ACtest", "test").httpClient(http).build());
    }

    @Override
    String body(int status) {
      return "{\"code\":20%d,\"message\":\"No.\",\"status\":%d}".formatted(status, status);
    }
  },

  GITHUB {
    @Override
    Object post(String url, boolean retries) throws IOException {
      GitHubBuilder builder = new GitHubBuilder().withEndpoint(url).withJwtToken("test");
      if (!retries) {
        builder
            .withRateLimitHandler(GitHubRateLimitHandler.FAIL)
            .withAbuseLimitHandler(GitHubAbuseLimitHandler.FAIL);
      }
      return builder.build().createGist().file("order", "1").create();
    }
  },

  GOOGLE_HTTP {
    @Override
    Object post(String url, boolean retries) throws IOException {
      return new NetHttpTransport()
          .createRequestFactory()
          .buildPostRequest(new GenericUrl(url), ByteArrayContent.fromString(null, "order"))
          .setNumberOfRetries(retries ? 1 : 0)
          .setIOExceptionHandler((request, mayRetry) -> mayRetry)
          .setUnsuccessfulResponseHandler(
              (request, response, mayRetry) -> mayRetry && response.getStatusCode() >= 500)
          .execute();
    }
  },

  HTTPCLIENT5 {
    @Override
    Object post(String url, boolean retries) throws IOException {
      try (var client = apache(retries).build()) {
        return client.execute(new HttpPost(url), new BasicHttpClientResponseHandler());
      }
    }
  },

  JSOUP {
    @Override
    Object post(String url, boolean retries) throws IOException {
      return Jsoup.connect(url).data("order", "1").post();
    }
  },

  ELASTICSEARCH {
    @Override
    Object post(String url, boolean retries) throws IOException {
      URI[] nodes = nodes(url, retries).map(URI::create).toArray(URI[]::new);
      return index(
          new Rest5ClientTransport(Rest5Client.builder(nodes).build(), new Jackson3JsonpMapper()));
    }
  },

  ELASTICSEARCH_REST_CLIENT {
    @Override
    Object post(String url, boolean retries) throws IOException {
      var nodes =
          nodes(url, retries)
              .map(org.apache.http.HttpHost::create)
              .toArray(org.apache.http.HttpHost[]::new);
      return index(
          new RestClientTransport(RestClient.builder(nodes).build(), new Jackson3JsonpMapper()));
    }
  },

  OPENSEARCH_REST_CLIENT {
    @Override
    Object post(String url, boolean retries) throws IOException {
      var nodes =
          nodes(url, retries).map(URI::create).map(HttpHost::create).toArray(HttpHost[]::new);
      var rest =
          org.opensearch.client.RestClient.builder(nodes)
              .setHttpClientConfigCallback(http -> retries ? http : http.disableAutomaticRetries())
              .build();
      try (var transport =
          new org.opensearch.client.transport.rest_client.RestClientTransport(
              rest, new JacksonJsonpMapper())) {
        return new OpenSearchClient(transport)
            .index(request -> request.index("orders").document(Map.of("id", 1)));
      }
    }
  },

  OPENSEARCH {
    @Override
    Object post(String url, boolean retries) throws IOException {
      var nodes =
          nodes(url, retries).map(URI::create).map(HttpHost::create).toArray(HttpHost[]::new);
      try (var transport =
          ApacheHttpClient5TransportBuilder.builder(nodes)
              .setMapper(new JacksonJsonpMapper())
              .setHttpClientConfigCallback(http -> retries ? http : http.disableAutomaticRetries())
              .build()) {
        return new OpenSearchClient(transport)
            .index(request -> request.index("orders").document(Map.of("id", 1)));
      }
    }
  };

  private static final OkHttpClient OK_HTTP = new OkHttpClient();

  abstract Object post(String url, boolean retries) throws Exception;

  /** An error's body in the service's own form. */
  String body(int status) {
    return "{\"error\":{\"type\":\"failed\",\"reason\":\"No.\"},\"status\":%d}".formatted(status);
  }

  Reply error(int status) {
    return Reply.json(status, body(status)).header("X-Elastic-Product", "Elasticsearch");
  }

  Reply throttle(int seconds) {
    return error(429).header("Retry-After", String.valueOf(seconds));
  }

  static SqsClientBuilder sqs(String url) {
    return SqsClient.builder()
        .endpointOverride(URI.create(url))
        .region(Region.US_EAST_1)
        .defaultsMode(DefaultsMode.STANDARD)
        .credentialsProvider(
            StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test")))
        .httpClientBuilder(Apache5HttpClient.builder());
  }

  private static OkHttpClient okHttp(boolean retries) {
    // OkHttp resends on a new connection only to another address of the host.
    return OK_HTTP
        .newBuilder()
        .dns(host -> Collections.nCopies(2, InetAddress.getLoopbackAddress()))
        .retryOnConnectionFailure(retries)
        .build();
  }

  private static HttpClientBuilder apache(boolean retries) {
    return retries
        ? HttpClients.custom()
            .setRetryStrategy(new DefaultHttpRequestRetryStrategy(1, TimeValue.ofMilliseconds(1)))
        : HttpClients.custom().disableAutomaticRetries();
  }

  /** A search client retries on the next node, so the server stands for two under two names. */
  private static Stream<String> nodes(String url, boolean retries) {
    return Stream.of(url, url.replace("127.0.0.1", "localhost")).limit(retries ? 2 : 1);
  }

  private static Object index(ElasticsearchTransport transport) throws IOException {
    try (var client = new ElasticsearchClient(transport)) {
      return client.index(request -> request.index("orders").document(Map.of("id", 1)));
    }
  }

  @Host("{url}")
  @ServiceInterface(name = "Orders")
  public interface AzureOrders {
    @Post("orders")
    String place(@HostParam("url") String url, @BodyParam("text/plain") String order);
  }

  interface FeignOrders {
    @RequestLine("POST /orders")
    String place(String order);
  }

  interface RetrofitOrders {
    @POST("orders")
    CompletableFuture<ResponseBody> place();
  }
}
