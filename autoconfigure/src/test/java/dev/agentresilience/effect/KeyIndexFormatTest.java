package dev.agentresilience.effect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The ids and the JSON under which a key's object is entered, where later versions must look. */
class KeyIndexFormatTest {
  record Order(String id, long cents) {}

  static class Bank {
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public String pay(Order order) {
      return order.id();
    }
  }

  @Test
  void aKeyIsEnteredAsInTheFixture() throws IOException {
    DataSource h2 =
        new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
    try (App app =
        App.of(Bank.class)
            .bean(DataSource.class, h2)
            .settings("store.type=jdbc", "store.key-prefix=shop")
            .startConnected()) {
      app.get(Bank.class).pay(new Order("o-1", 900));
    }

    List<String> entries =
        new JdbcTemplate(h2)
            .query(
                "SELECT id, content FROM agent_resilience_record WHERE kind = 'effect-key'",
                (row, number) -> row.getString(1) + " " + row.getString(2));
    String fixture = new ClassPathResource("formats/effect-key-v1.txt").getContentAsString(UTF_8);
    assertThat(entries).containsExactlyInAnyOrderElementsOf(fixture.lines().toList());
  }
}
