package dev.agentresilience.http.tracking;

import dev.agentresilience.testing.App;
import org.springframework.http.HttpMethod;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** The ways to send a request with Boot's builders. */
enum Client {
  JDK("imperative.factory=jdk"),
  APACHE("imperative.factory=http-components"),
  JETTY("imperative.factory=jetty"),
  REACTOR("imperative.factory=reactor"),
  SIMPLE("imperative.factory=simple"),
  TEMPLATE("imperative.factory=http-components"),
  WEB_REACTOR("reactive.connector=reactor"),
  WEB_APACHE("reactive.connector=http-components"),
  WEB_JDK("reactive.connector=jdk"),
  WEB_JETTY("reactive.connector=jetty");

  interface Sender {
    String send(HttpMethod method, String url, String body);

    default String get(String url) {
      return send(HttpMethod.GET, url, null);
    }

    default String post(String url) {
      return send(HttpMethod.POST, url, "order");
    }
  }

  final String property;

  Client(String property) {
    this.property = "spring.http.clients." + property;
  }

  @SuppressWarnings({"deprecation", "removal"})
  Sender in(App app) {
    if (this == TEMPLATE) {
      var template = app.get(org.springframework.boot.restclient.RestTemplateBuilder.class).build();
      return (method, url, body) ->
          template
              .exchange(
                  url,
                  method,
                  body == null ? null : new org.springframework.http.HttpEntity<>(body),
                  String.class)
              .getBody();
    }
    if (name().startsWith("WEB")) {
      return of(app.get(WebClient.Builder.class).build());
    }
    return of(app.get(RestClient.Builder.class).build());
  }

  static Sender of(WebClient client) {
    return (method, url, body) -> {
      WebClient.RequestBodySpec request = client.method(method).uri(url);
      return (body == null ? request : request.bodyValue(body))
          .retrieve()
          .bodyToMono(String.class)
          .block();
    };
  }

  static Sender of(RestClient client) {
    return (method, url, body) -> {
      RestClient.RequestBodySpec request = client.method(method).uri(url);
      return (body == null ? request : request.body(body)).retrieve().body(String.class);
    };
  }
}
