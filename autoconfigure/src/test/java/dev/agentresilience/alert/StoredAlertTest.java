package dev.agentresilience.alert;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Processes.Heard;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

class StoredAlertTest {
  private static final RecordKey KEY =
      new RecordKey("alert", Digests.id("TASK_FAILING", "nightly"));

  private final Processes fleet = new Processes();
  private final Heard chat = new Heard();
  private final Heard mail = new Heard();

  private String store(int version) throws IOException {
    String json =
        new ClassPathResource("formats/alert-v1.json")
            .getContentAsString(StandardCharsets.UTF_8)
            .replace("\"v\":1", "\"v\":" + version);
    fleet
        .store
        .putIfAbsent(KEY, new Write("r1", json, new Listing("known", null, Duration.ZERO), null))
        .join();
    fleet.start(chat.route("chat", 1), mail.route("mail", 3)).taskFailed("nightly", "a", "boom");
    return json;
  }

  @Test
  void theFirstFormatIsDeliveredAndCountedOn() throws IOException {
    store(1);
    assertThat(chat.alerts)
        .singleElement()
        .extracting(Alert::id, Alert::detail, Alert::at)
        .containsExactly("m-1", "Run: a\nboom", Instant.parse("2026-11-05T11:58:00Z"));
    assertThat(mail.counts(AlertCause.TASK_FAILING)).containsExactly(3);
  }

  @Test
  void aNewerFormatIsLeftAlone() throws IOException {
    String json = store(2);
    fleet.pass(10);
    assertThat(fleet.store.get(KEY).join().current().json()).isEqualTo(json);
    assertThat(chat.alerts).isEmpty();
  }
}
