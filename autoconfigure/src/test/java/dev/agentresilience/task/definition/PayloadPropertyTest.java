package dev.agentresilience.task.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.task.StoredPayloads;
import dev.agentresilience.value.Samples;
import dev.agentresilience.value.Samples.Sample;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.ValueCodec;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class PayloadPropertyTest {
  private static final Payloads SUBMITTER = new Payloads(new ValueCodec(List.of()));
  private static final Payloads WORKER = new Payloads(new ValueCodec(List.of()));

  @Provide
  Arbitrary<Sample> samples() {
    return Samples.all();
  }

  @Property(seed = "11", tries = 300, edgeCases = EdgeCasesMode.NONE)
  void aPayloadArrivesEqualOrIsRefusedAndNoOrdinaryOneIsRefused(@ForAll("samples") Sample sample)
      throws BodyFailedException {
    StoredValue written;
    try {
      written = SUBMITTER.write(sample.value(), sample.type(), false);
    } catch (IllegalArgumentException refused) {
      assertThat(sample.ordinary()).as(refused.getMessage()).isFalse();
      return;
    }
    StoredValue stored = StoredPayloads.writeAndRead(written);

    assertThat(WORKER.read(stored, sample.type())).isEqualTo(sample.value());
    assertThat(WORKER.areSame(stored, written, sample.type())).isTrue();
  }
}
