package dev.agentresilience.effect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.value.Samples;
import dev.agentresilience.value.Samples.Sample;
import dev.agentresilience.value.ValueCodec;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ResultPropertyTest {
  private static final ValueCodec VALUES = new ValueCodec(List.of());
  private static final ResultCodec WRITER = new ResultCodec(VALUES);
  private static final ResultCodec READER = new ResultCodec(new ValueCodec(List.of()));

  @Provide
  Arbitrary<Sample> samples() {
    return Samples.all();
  }

  @Property(seed = "10", tries = 400, edgeCases = EdgeCasesMode.NONE)
  void aResultComesBackEqualOrIsRefusedAndNoOrdinaryOneIsRefused(@ForAll("samples") Sample sample) {
    VALUES.check(sample.type());
    String stored;
    try {
      stored = WRITER.write(sample.value(), sample.type(), 1 << 20);
    } catch (UnfitResultException refused) {
      assertThat(sample.ordinary()).as(refused.getMessage()).isFalse();
      return;
    }

    assertThat(READER.read(new String(stored.getBytes(UTF_8), UTF_8), sample.type()))
        .isEqualTo(sample.value());
    assertThat(stored).doesNotContain("dev.agentresilience", "java.", "com.", "org.");
  }
}
