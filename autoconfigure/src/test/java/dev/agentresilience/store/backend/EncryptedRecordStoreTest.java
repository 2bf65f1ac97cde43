package dev.agentresilience.store.backend;

import static dev.agentresilience.store.StoreFailures.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Versioned;
import dev.agentresilience.testing.ManualTime;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

class EncryptedRecordStoreTest {

  private static final String KEY = "the key of the stored fixture";
  private static final String OTHER = "another key, and long enough";
  private static final RecordCipher CIPHER = new RecordCipher(KEY);
  private static final RecordKey ADDRESS = new RecordKey("note", "a");

  private final MemoryRecordStore raw = new MemoryRecordStore(new ManualTime());

  record Note(int v, String text) implements Versioned {}

  @Test
  void theFixtureOpens() throws IOException {
    String stored = new ClassPathResource("formats/encrypted-v1.txt").getContentAsString(UTF_8);
    await(raw.putIfAbsent(ADDRESS, new Write("1", stored.strip(), null, null)));

    assertThat(await(notes(OTHER, KEY).get("a")).requireValue().text()).isEqualTo("Grüße, Ada");
  }

  @Test
  void theNextWriteMovesARecordToTheFirstKey() {
    await(notes(OTHER).putIfAbsent("a", Content.of(new Note(1, "lone \ud800"))));

    await(notes(KEY, OTHER).update("a", Stored::content));

    assertThat(await(raw.get(ADDRESS)).current().json()).startsWith("enc1:" + CIPHER.id + ":");
    assertThat(await(notes(KEY).get("a")).requireValue().text()).isEqualTo("lone \ud800");
  }

  @Test
  void aProcessWithNoKeysNeitherReadsNorChangesARecord() {
    Content<Note> note = Content.of(new Note(1, "text")).listed("all", null, Duration.ZERO);
    await(notes(KEY).putIfAbsent("a", note));
    var before = await(raw.get(ADDRESS)).current();
    Records<Note> keyless = notes();
    Stored<Note> listed = await(keyless.list("all").page(1)).get(0);

    for (var refused :
        List.of(
            keyless.get("a"),
            keyless.putIfAbsent("a", note),
            keyless.update("a", seen -> note),
            keyless.replace(listed, note),
            keyless.delete(listed))) {
      assertThatThrownBy(() -> await(refused))
          .isInstanceOf(StoreUnavailableException.class)
          .hasMessageContaining(CIPHER.id);
    }
    assertThat(await(raw.get(ADDRESS)).current()).isEqualTo(before);
  }

  @Test
  void aProcessWithNoKeysStillCountsTheOthersUseOfAQuota() {
    RecordKey use = new RecordKey("quota-use", "a");
    await(
        new EncryptedRecordStore(raw, List.of(KEY))
            .putIfAbsent(use, new Write("1", "{}", null, null)));

    assertThat(await(new EncryptedRecordStore(raw, List.of()).get(use)).current().json())
        .isEqualTo("{}");
  }

  @Test
  void aChangedCutOrMovedRecordIsDamaged() {
    String stored = CIPHER.encrypt(ADDRESS, "{\"v\":1,\"text\":\"pay 10\"}");
    // The last characters of Base64 can hold bits that stand for nothing.
    for (int i = 14; i < stored.length() - 3; i++) {
      StringBuilder changed = new StringBuilder(stored);
      changed.setCharAt(i, stored.charAt(i) == 'A' ? 'B' : 'A');
      assertThat(CIPHER.decrypt(ADDRESS, changed.toString())).isNull();
      assertThat(CIPHER.decrypt(ADDRESS, stored.substring(0, i))).isNull();
    }
    await(raw.putIfAbsent(new RecordKey("note", "b"), new Write("1", stored, null, null)));
    assertThat(await(notes(KEY).get("b")).isUnreadable()).isTrue();
  }

  @Test
  void anyTextComesBackAndGrowsLittle() {
    Random random = new Random(12);
    for (int length = 1; length < 2_000_000; length += 1 + length / 3) {
      int[] characters = random.ints(length, ' ', '~' + 1).toArray();
      String json = new String(characters, 0, length);
      String stored = CIPHER.encrypt(ADDRESS, json);

      assertThat(CIPHER.decrypt(ADDRESS, stored)).isEqualTo(json);
      assertThat(stored.length()).isLessThan((int) (1.15 * length) + 120);
    }
    String prose = "Your order has left our warehouse, and should arrive on Monday. ".repeat(20);
    assertThat(CIPHER.encrypt(ADDRESS, prose))
        .hasSizeLessThan(prose.length())
        .isNotEqualTo(CIPHER.encrypt(ADDRESS, prose));
  }

  private Records<Note> notes(String... keys) {
    return new Records<>(
        new EncryptedRecordStore(raw, List.of(keys)), RecordKind.of("note", Note.class, 1));
  }
}
