package dev.agentresilience.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

/** Maps that are submitted in place of a record. */
class StandInTest {
  private static final ValueCodec CODEC = new ValueCodec(List.of());
  private static final ResolvableType ORDER = ResolvableType.forClass(Order.class);

  sealed interface Line {}

  record Item(long cents) implements Line {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  record Origin(String host) {}

  record Order(@JsonAlias("number") String id, List<Line> lines, Origin origin) {}

  @Test
  void aMisspeltKeyIsRefusedAtAnyDepth() {
    for (Object order :
        List.of(
            Map.of("id", "o-1", "linse", List.of()),
            Map.of("id", "o-1", "lines", List.of(Map.of("@type", "Item", "cnets", 9))))) {
      assertThatExceptionOfType(UnfitValueException.class)
          .isThrownBy(() -> CODEC.writeAs(order, ORDER, 1_000))
          .withMessageMatching("has a key at .*(linse|cnets) that the type lacks.*");
    }
  }

  @Test
  void keysThatTheTypeAsksForOrIgnoresAreTaken() {
    Object order =
        Map.of(
            "number", "o-1",
            "lines", List.of(Map.of("@type", "Item", "cents", 9)),
            "origin", Map.of("host", "a", "port", 1));

    assertThat(CODEC.read(CODEC.writeAs(order, ORDER, 1_000), ORDER))
        .isEqualTo(new Order("o-1", List.of(new Item(9)), new Origin("a")));
  }
}
