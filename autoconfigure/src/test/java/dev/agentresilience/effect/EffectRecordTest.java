package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Modifier;
import org.junit.jupiter.api.Test;
import org.springframework.util.ReflectionUtils;

class EffectRecordTest {
  @Test
  void aCopyHasEveryFieldAndSendersOfItsOwn() {
    EffectRecord record =
        EffectRecord.KIND.read(
            """
            {"v":1,"state":"RUNNING","tool":"t","key":"k","scope":"s","arguments":"a","owner":"o",
             "leaseUntil":1,"senders":{"o":2},"quietAt":3,"doubtSince":4,"firstSentAt":5,
             "fingerprint":{"hash":"h"},"wording":"w","origin":"r","undo":"u","generation":1,
             "repeatable":true,"result":"r","by":"b","holders":["h"],"keptUntil":6}""");
    // A field that is added to the class must be added above, or its copy would go unchecked.
    ReflectionUtils.doWithFields(
        EffectRecord.class,
        field -> assertThat(record).extracting(field.getName()).isNotIn(null, 0, 0L, false, ""),
        field -> !Modifier.isStatic(field.getModifiers()));

    EffectRecord copy = record.copy();

    assertThat(copy).usingRecursiveComparison().isEqualTo(record);
    copy.senders.clear();
    assertThat(record.senders).hasSize(1);
  }
}
