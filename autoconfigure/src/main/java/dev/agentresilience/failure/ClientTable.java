package dev.agentresilience.failure;

import static dev.agentresilience.failure.ClientRow.Part.BODY;
import static dev.agentresilience.failure.ClientRow.Part.CODE;
import static dev.agentresilience.failure.ClientRow.Part.HEADERS;
import static dev.agentresilience.failure.ClientRow.Part.MESSAGE;
import static dev.agentresilience.failure.ClientRow.Part.RETRY_AFTER;
import static dev.agentresilience.failure.ClientRow.Part.STATUS;
import static dev.agentresilience.failure.ClientRow.Part.TRIES;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ClientRow.Match;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The clients whose exceptions carry an HTTP status. They are known by name, so none is a
 * dependency, and this class is loaded only when an attempt has failed.
 */
public final class ClientTable {

  /** The transport under which the JDK resends a POST without AWS's client counting it. */
  public static final String AWS_URL_CONNECTION =
      "software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient";

  private static final Map<String, ClientRow> ROWS =
      Stream.of(
              aws("core.exception.SdkException"),
              aws("core.exception.ApiCallTimeoutException").means(Failure.temporary()),
              aws("core.exception.ApiCallAttemptTimeoutException").means(Failure.temporary()),
              aws("awscore.exception.AwsServiceException")
                  .with(STATUS, "statusCode")
                  .with(HEADERS, "awsErrorDetails.sdkHttpResponse.headers")
                  .with(CODE, "awsErrorDetails.errorCode")
                  .with(MESSAGE, "awsErrorDetails.errorMessage"),
              new ClientRow("com.google.genai.errors.ApiException")
                  .with(STATUS, "code")
                  .with(MESSAGE, "message"),
              new ClientRow("com.azure.core.exception.HttpResponseException")
                  .with(STATUS, "getResponse.getStatusCode")
                  .with(HEADERS, "getResponse.getHeaders.toMap")
                  .with(MESSAGE, "getMessage"),
              new ClientRow("feign.FeignException")
                  .with(STATUS, "status")
                  .with(HEADERS, "responseHeaders")
                  .with(BODY, "content"),
              ClientRow.okHttp("retrofit2.HttpException", "response.raw.")
                  .with(STATUS, "code")
                  .with(BODY, "response.errorBody.source.peek.inputStream"),
              ClientRow.okHttp("com.slack.api.methods.SlackApiException", "getResponse.")
                  .with(STATUS, "getResponse.code")
                  .with(BODY, "getResponseBody"),
              // It shows that an earlier request with the key did arrive.
              stripe("IdempotencyException").mayHaveResentIf(any -> true),
              stripe("StripeException")
                  .with(TRIES, "getStripeError.getLastResponse.numRetries")
                  .oneTryIf(ClientTable::speaksForAllOfStripesTries),
              new ClientRow("com.twilio.exception.ApiException")
                  .with(STATUS, "getStatusCode")
                  .with(MESSAGE, "getMessage"),
              // It resends after a socket error, which no setting turns off.
              new ClientRow("org.kohsuke.github.HttpException")
                  .mayHaveResentIf(any -> true)
                  .with(STATUS, "getResponseCode")
                  .with(HEADERS, "getResponseHeaderFields")
                  .with(BODY, "getMessage"),
              new ClientRow("com.google.api.client.http.HttpResponseException")
                  .with(STATUS, "getStatusCode")
                  .with(HEADERS, "getHeaders")
                  .with(BODY, "getContent")
                  .with(TRIES, "getAttemptCount")
                  // The count leaves out the JDK's resend of a POST with no body.
                  .mayHaveResentIf(
                      thrown -> thrown.get(TRIES) instanceof Integer tries && tries > 1),
              new ClientRow("org.apache.hc.client5.http.HttpResponseException")
                  .with(STATUS, "getStatusCode")
                  .with(BODY, "getContentBytes"),
              new ClientRow("org.jsoup.HttpStatusException").with(STATUS, "getStatusCode"),
              new ClientRow("co.elastic.clients.elasticsearch._types.ElasticsearchException")
                  .with(STATUS, "status")
                  .with(RETRY_AFTER, "httpResponse.header(Retry-After)")
                  .with(CODE, "error.type"),
              new ClientRow("co.elastic.clients.transport.TransportException")
                  .with(STATUS, "statusCode")
                  .with(RETRY_AFTER, "response.header(Retry-After)"),
              searchNode(
                  "co.elastic.clients.transport.rest5_client.low_level.ResponseException",
                  "getResponse.getStatusCode"),
              searchNode(
                  "org.elasticsearch.client.ResponseException",
                  "getResponse.getStatusLine.getStatusCode"),
              searchNode(
                  "org.opensearch.client.ResponseException",
                  "getResponse.getStatusLine.getStatusCode"),
              searchNode("org.opensearch.client.transport.httpclient5.ResponseException", "status"),
              new ClientRow("org.opensearch.client.opensearch._types.OpenSearchException")
                  .with(STATUS, "status")
                  .with(CODE, "error.type"),
              new ClientRow("org.opensearch.client.opensearch.generic.OpenSearchClientException")
                  .with(STATUS, "status"))
          .collect(toUnmodifiableMap(ClientRow::type, identity()));

  /**
   * Code that tries again and then throws the JDK's own exception, with no trace of the earlier
   * try. Apache's class is on the stack only while its retries are on.
   */
  private static final List<String> RETRYING_CODE =
      List.of(
          "com.azure.core.",
          "com.google.api.client.http.",
          "feign.",
          "org.apache.hc.client5.http.impl.classic.HttpRequestRetryExec",
          "org.jsoup.",
          "org.opensearch.client.");

  private ClientTable() {}

  private static ClientRow aws(String type) {
    return new ClientRow("software.amazon.awssdk." + type)
        .with(TRIES, "numAttempts")
        .oneTryIf(thrown -> thrown.has(TRIES, 1) && awsCountsEveryTry(thrown));
  }

  /** The exception does not tell which of AWS's transports sent the request. */
  private static boolean awsCountsEveryTry(Match thrown) {
    return !ClassUtils.isPresent(AWS_URL_CONNECTION, thrown.type().getClassLoader())
        || jdkSendsPostsOnce();
  }

  private static ClientRow stripe(String type) {
    return new ClientRow("com.stripe.exception." + type)
        .with(STATUS, "getStatusCode")
        .with(HEADERS, "getStripeError.getLastResponse.headers.map")
        .with(BODY, "getStripeError.getLastResponse.body")
        .with(CODE, "getCode");
  }

  /** The low-level clients, which go on to another node and may not tell of it. */
  private static ClientRow searchNode(String type, String status) {
    return new ClientRow(type)
        .with(STATUS, status)
        .with(RETRY_AFTER, "getResponse.getHeader(Retry-After)")
        .with(MESSAGE, "getMessage");
  }

  /**
   * All tries of a POST have one idempotency key, so a declined payment or a bad parameter is the
   * answer to the first as well. Other refusals come before the key is looked up, and the JDK's
   * {@code HttpURLConnection} resends a POST without Stripe's client counting it.
   */
  private static boolean speaksForAllOfStripesTries(Match thrown) {
    return thrown.status() == 402
        || (thrown.has(TRIES, 0) && (thrown.status() == 400 || jdkSendsPostsOnce()));
  }

  /** The JDK reads the property once, so a value that the application sets may come too late. */
  private static boolean jdkSendsPostsOnce() {
    return ManagementFactory.getRuntimeMXBean()
        .getInputArguments()
        .contains("-Dsun.net.http.retryPost=false");
  }

  /**
   * Whether a client that may have tried before threw the exception. Under Spring's HTTP clients,
   * the tries are counted as they are sent.
   */
  static boolean comesFromRetryingCode(Throwable link) {
    List<String> callers =
        Stream.of(link.getStackTrace())
            .map(StackTraceElement::getClassName)
            .takeWhile(name -> !name.startsWith("dev.agentresilience.call."))
            .toList();
    return callers.stream().anyMatch(ClientTable::triesAgain)
        && callers.stream().noneMatch(name -> name.startsWith("org.springframework.http.client."));
  }

  private static boolean triesAgain(String caller) {
    return RETRYING_CODE.stream().anyMatch(caller::startsWith)
        || (caller.equals("sun.net.www.protocol.http.HttpURLConnection") && !jdkSendsPostsOnce());
  }

  /** The exception with the row of its nearest class, or null. */
  static @Nullable Match find(@Nullable Throwable link) {
    if (link == null) {
      return null;
    }
    for (Class<?> type = link.getClass(); type != null; type = type.getSuperclass()) {
      ClientRow row = ROWS.get(type.getName());
      if (row != null) {
        return new Match(row, type, link);
      }
    }
    return null;
  }

  static Collection<ClientRow> rows() {
    return Stream.concat(ROWS.values().stream(), ReturnedResponses.ROWS.stream()).toList();
  }

  /** The methods that the table calls on the clients that are present, for a native image. */
  public static Stream<Method> accessors(@Nullable ClassLoader loader) {
    return rows().stream()
        .filter(row -> ClassUtils.isPresent(row.type(), loader))
        .flatMap(row -> row.accessorsOf(ClassUtils.resolveClassName(row.type(), loader)))
        .flatMap(List::stream);
  }
}
