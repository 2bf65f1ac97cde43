package dev.agentresilience.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentresilience.store.StoredJson;
import dev.agentresilience.value.StoredValue;

/** Takes a payload through the bytes of a task run's record. */
public final class StoredPayloads {
  private StoredPayloads() {}

  public static StoredValue writeAndRead(StoredValue payload) {
    byte[] record = StoredJson.write(TaskRecord.of("t", "t-1", null, payload)).getBytes(UTF_8);
    return TaskRecord.KIND.read(new String(record, UTF_8)).storedPayload();
  }
}
