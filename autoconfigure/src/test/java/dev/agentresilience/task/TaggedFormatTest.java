package dev.agentresilience.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.core.ResolvableType.forClass;

import dev.agentresilience.effect.ResultCodec;
import dev.agentresilience.task.definition.Payloads;
import dev.agentresilience.value.Ordinary;
import dev.agentresilience.value.Ordinary.Parcel;
import dev.agentresilience.value.Ordinary.Payment;
import dev.agentresilience.value.Ordinary.Refund;
import dev.agentresilience.value.Ordinary.Voucher;
import dev.agentresilience.value.ValueCodec;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Version 2 of results and payloads. The fixtures stand for users' stores, so they never change.
 */
class TaggedFormatTest {
  record Order(Map<String, Object> details, Page<Payment> payments, Parcel<Payment> parcel) {}

  private static final Order ORDER =
      new Order(
          Map.of(
              "id", 42L,
              "amount", new BigDecimal("1234567890123456.78"),
              "key", new UUID(1, 2),
              "at", Instant.ofEpochSecond(1, 5),
              "row", Timestamp.from(Instant.ofEpochSecond(1, 123_456_000)),
              "days", Set.of(LocalDate.of(2026, 11, 5)),
              "byId", Map.of(7L, "seven"),
              "node", JsonNodeFactory.instance.objectNode().put("id", 42L),
              "older", com.fasterxml.jackson.databind.node.LongNode.valueOf(42)),
          new PageImpl<>(List.of(Voucher.WELCOME), PageRequest.of(1, 1, Sort.by("at")), 9),
          Ordinary.parcel("p-1", new Refund(new BigDecimal("1.10"))));

  private final ValueCodec values = new ValueCodec(List.of());

  @Test
  void aStoredResultOpens() throws IOException {
    assertThat(new ResultCodec(values).read(fixture("result.json"), forClass(Order.class)))
        .isEqualTo(ORDER);
  }

  @Test
  void aStoredPayloadOpens() throws Exception {
    TaskRecord run = TaskRecord.KIND.read(fixture("task.json"));

    assertThat(new Payloads(values).read(run.storedPayload(), forClass(Order.class)))
        .isEqualTo(ORDER);
  }

  private static String fixture(String name) throws IOException {
    return new ClassPathResource("released/v2/" + name).getContentAsString(UTF_8).strip();
  }
}
