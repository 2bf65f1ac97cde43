package dev.agentresilience.approval;

import static dev.agentresilience.approval.Shop.asked;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentScope;
import dev.agentresilience.Approvals;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.SkippingTime;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.io.ClassPathResource;

/** The id and the JSON of a stored denial, which later versions must still read. */
class DenialFormatTest {
  /** Of the tenant acme, the tool refund and the key a. */
  private static final RecordKey KEY =
      new RecordKey("denial", "rI8rplih5nfMJJOfjkWfyTDoMzztnQVuC3e8DCDO3xQ");

  @RegisterExtension final Apps apps = new Apps();

  private final SkippingTime time = new SkippingTime();
  private App app;
  private Shop shop;
  private RecordStore store;
  private String fixture;

  @BeforeEach
  void start() throws IOException {
    app =
        apps.of(Shop.class)
            .bean(AgentScope.class, () -> "acme")
            .time(time)
            .settings("scheduler.enabled=false")
            .start();
    shop = app.get(Shop.class);
    store = app.get(Stores.class).records();
    fixture = new ClassPathResource("formats/denial-v1.json").getContentAsString(UTF_8).strip();
  }

  @Test
  void aDenialIsWrittenAsInTheFixture() {
    app.get(Approvals.class).deny(asked(() -> shop.refund("a", 250)), "bob");

    assertThat(store.get(KEY).join().current().json()).isEqualTo(fixture);
  }

  @Test
  void theFirstFormatHoldsItsKeyUntilItsTime() throws Exception {
    store.putIfAbsent(KEY, new Write("r1", fixture, null, null)).join();

    asked(() -> shop.refund("a", 1));
    time.advance(Duration.ofHours(24));
    shop.refund("a", 2);

    assertThat(shop.ran()).containsExactly("a:2");
  }

  @Test
  void aNewerFormatHoldsItsKeyForAsLongAsItIsStored() {
    String newer = fixture.replace("\"v\":1", "\"v\":2");
    store.putIfAbsent(KEY, new Write("r1", newer, null, null)).join();
    time.advance(Duration.ofHours(24));

    asked(() -> shop.refund("a", 1));

    assertThat(shop.ran()).isEmpty();
  }
}
