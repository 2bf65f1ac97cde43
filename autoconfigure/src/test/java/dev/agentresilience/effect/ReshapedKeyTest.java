package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A key that is an object, whose class loses fields in a deploy. */
@SuppressWarnings("SameNameButDifferent") // A later deploy has types of the same names.
class ReshapedKeyTest {
  @TempDir Path directory;

  static class Before {
    record Order(String customer, String sku, String note, String channel) {}

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public UUID ship(Order order) {
      return UUID.randomUUID();
    }
  }

  static class OneLess {
    record Order(String customer, String sku, String channel) {}

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public UUID ship(Order order) {
      return UUID.randomUUID();
    }
  }

  static class TwoLess {
    record Order(String customer, String sku) {}

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public UUID ship(Order order) {
      return UUID.randomUUID();
    }
  }

  private App deploy(Class<?> tools) {
    return App.of(tools)
        .settings(
            "store.type=jdbc",
            "store.key-prefix=shop",
            "store.jdbc.url=jdbc:h2:file:" + directory.resolve("store"))
        .startConnected();
  }

  @Test
  void aRepeatFromAnotherRunOrFromNoneIsReplayed() {
    UUID noValueOfItsOwn;
    UUID withAnId;
    try (App app = deploy(Before.class)) {
      Before shop = app.get(Before.class);
      UUID noted = shop.ship(new Before.Order("ada", "tea", "soon", "web"));
      shop.ship(new Before.Order("bob", "jam", "late", "web"));
      noValueOfItsOwn = shop.ship(new Before.Order("ada", "jam", "soon", "web"));
      withAnId = shop.ship(new Before.Order("cy", "tea", "soon", "web"));

      assertThat(shop.ship(new Before.Order("ada", "tea", null, "web"))).isNotEqualTo(noted);
    }
    try (App app = deploy(OneLess.class);
        AgentRun ignored = app.resilience().openRun("another")) {
      OneLess shop = app.get(OneLess.class);

      assertThat(shop.ship(new OneLess.Order("ada", "jam", "web"))).isEqualTo(noValueOfItsOwn);
      assertThat(shop.ship(new OneLess.Order("cy", "jam", "web"))).isNotEqualTo(withAnId);
    }
    try (App app = deploy(TwoLess.class)) {
      assertThat(app.get(TwoLess.class).ship(new TwoLess.Order("cy", "tea"))).isEqualTo(withAnId);
    }
  }
}
