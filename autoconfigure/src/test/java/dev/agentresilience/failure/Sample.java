package dev.agentresilience.failure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Failure.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One of the model-labelled responses in {@code responses.json}. */
record Sample(
    String id,
    String service,
    int status,
    Map<String, List<String>> headers,
    String body,
    Kind kind,
    Duration serverWait) {

  static List<Sample> all() throws IOException {
    try (InputStream json = Sample.class.getResourceAsStream("/failure/responses.json")) {
      return JsonMapper.shared().readTree(json).valueStream().map(Sample::of).toList();
    }
  }

  private static Sample of(JsonNode node) {
    Map<String, List<String>> headers = new LinkedHashMap<>();
    node.get("headers").forEachEntry((name, value) -> headers.put(name, List.of(value.asString())));
    JsonNode wait = node.at("/expect/wait_ms");
    return new Sample(
        node.get("id").asString(),
        node.get("service").asString(),
        node.get("status").asInt(),
        headers,
        node.get("body").asString(),
        Kind.valueOf(node.at("/expect/kind").asString().toUpperCase(Locale.ROOT)),
        wait.isNull() ? null : Duration.ofMillis(wait.asLong()));
  }

  void check(Verdict verdict) {
    checkKind(verdict);
    assertThat(verdict.serverWait()).as(id).isEqualTo(serverWait);
  }

  void checkKind(Verdict verdict) {
    assertThat(verdict.kind()).as(id).isEqualTo(kind);
    assertThat(verdict.retryable())
        .as(id)
        .isEqualTo(kind == Kind.TRANSIENT || kind == Kind.THROTTLED);
    assertThat(verdict.notApplied())
        .as(id)
        .isEqualTo(status < 500 && status != 408 && status != 409);
    assertThat(verdict.cause()).isEqualTo("HTTP " + status);
  }

  @Override
  public String toString() {
    return id;
  }
}
