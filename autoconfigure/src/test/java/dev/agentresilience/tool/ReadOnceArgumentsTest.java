package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SkippingTime;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.http.HttpEntity;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Flux;

/** An argument that a body uses up allows one body. */
class ReadOnceArgumentsTest {
  record Upload(String name, InputStream content) {}

  static class Uploads {
    private final List<String> bodies = new CopyOnWriteArrayList<>();

    public List<String> bodies() {
      return bodies;
    }

    @AgentTool(domain = "files", effect = Effect.NONE)
    public void upload(String url, InputStream content) throws IOException {
      RestClient.create().put().uri(url).body(content.readAllBytes()).retrieve().toBodilessEntity();
    }

    @AgentTool(
        domain = "files",
        effect = Effect.NONE,
        fallback = {"mirror", "archive"})
    public void store(Object content) throws IOException {
      fail("store");
    }

    void mirror(Object content) throws IOException {
      fail("mirror");
    }

    void archive(Object content) throws IOException {
      fail("archive");
    }

    @AgentTool(domain = "files", effect = Effect.KEYED, key = "#name", ignoreArguments = "content")
    public void publish(String name, InputStream content) throws IOException {
      fail("publish");
    }

    @AgentTool(domain = "files", effect = Effect.NONE)
    public CompletableFuture<String> scan(String name, Object content) {
      bodies.add(name);
      return new CompletableFuture<>();
    }

    private void fail(String body) throws IOException {
      bodies.add(body);
      throw new IOException("down");
    }
  }

  @RegisterExtension final Apps apps = new Apps();

  private Uploads start(String... settings) {
    return app(settings).time(new SkippingTime()).start().get(Uploads.class);
  }

  private App app(String... settings) {
    return apps.of(Uploads.class).domain("files", settings);
  }

  private static InputStream stream() {
    return new ByteArrayInputStream(new byte[1_000]);
  }

  @Test
  void anUploadThatGets503IsNotSentAgainEmpty() throws IOException {
    List<Integer> arrived = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          arrived.add(exchange.getRequestBody().readAllBytes().length);
          exchange.sendResponseHeaders(arrived.contains(0) ? 200 : 503, -1);
          exchange.close();
        });
    server.start();
    try {
      Uploads uploads = start();
      String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/";

      assertThatThrownBy(() -> uploads.upload(url, stream()))
          .isInstanceOf(HttpServerErrorException.ServiceUnavailable.class);
      assertThat(arrived).containsOnly(1_000);
    } finally {
      server.stop(0);
    }
  }

  @Test
  void noRetryOrFallbackFollowsWhateverHoldsTheSource() {
    Uploads uploads = start("breaker.enabled=false");
    InputStream captured = stream();
    InputStreamSource lambda = () -> captured;
    LinkedMultiValueMap<String, Object> form = new LinkedMultiValueMap<>();
    form.add("file", new HttpEntity<>(new InputStreamResource(stream())));

    for (Object content :
        List.of(
            stream(),
            new StringReader("text"),
            Channels.newChannel(stream()),
            IntStream.of(1),
            List.of(1).iterator(),
            Collections.enumeration(List.of(1)),
            ByteBuffer.allocate(1),
            new ByteArrayOutputStream(),
            new InputStreamResource(stream()),
            Flux.just(1),
            Optional.of(stream()),
            new Object[] {stream()},
            Map.of("files", List.of(new Upload("a", stream()))),
            new HttpEntity<>(form),
            lambda)) {
      uploads.bodies().clear();
      assertThatThrownBy(() -> uploads.store(content)).isInstanceOf(IOException.class);
      assertThat(uploads.bodies()).as("%s", content.getClass()).containsExactly("store");
    }
  }

  @Test
  void whatCanBeReadAgainKeepsItsRetriesAndFallbacks() {
    Uploads uploads = start("breaker.enabled=false", "retry.max-attempts=2");
    List<Object> cycle = new ArrayList<>();
    cycle.add(cycle);

    for (Object content :
        List.of(
            new byte[1],
            new ByteArrayResource(new byte[1]),
            Path.of("file"),
            new Upload("a", null),
            cycle,
            RestClient.create())) {
      uploads.bodies().clear();
      assertThatThrownBy(() -> uploads.store(content)).isInstanceOf(IOException.class);
      assertThat(uploads.bodies())
          .as("%s", content.getClass())
          .containsExactly("store", "store", "mirror", "archive");
    }
  }

  @Test
  void aFallbackIsTheOneBodyWhereTheToolsDidNotStart() {
    App app = app().time(new SkippingTime()).start();
    Uploads uploads = app.get(Uploads.class);
    for (int call = 0; call < 30; call++) {
      uploads.bodies().clear();
      assertThatThrownBy(() -> uploads.store(stream())).isInstanceOf(Exception.class);
    }

    assertThat(uploads.bodies()).as("behind an open breaker").containsExactly("mirror");
  }

  @Test
  void aKeyedEffectIsLeftUnknown() {
    Uploads uploads = start();

    assertThatThrownBy(() -> uploads.publish("a", stream()))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(uploads.bodies()).containsExactly("publish");
  }

  @Test
  void itIsNotHedged() {
    ManualTime time = new ManualTime();
    Uploads uploads = app("hedge.delay=1s").time(time).start().get(Uploads.class);
    uploads.scan("stream", stream());
    Awaitility.await().until(() -> uploads.bodies().contains("stream"));
    time.advance(Duration.ofSeconds(2));

    uploads.scan("bytes", new byte[1]);
    Awaitility.await().until(() -> uploads.bodies().contains("bytes"));
    time.advance(Duration.ofSeconds(2));

    Awaitility.await().until(() -> Collections.frequency(uploads.bodies(), "bytes") == 2);
    assertThat(uploads.bodies()).containsOnlyOnce("stream");
  }
}
