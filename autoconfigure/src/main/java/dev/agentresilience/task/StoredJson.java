package dev.agentresilience.task;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** The JSON of this package's records. */
final class StoredJson {
  static final int VERSION = 1;

  // Escaping keeps lone surrogates whole on their way through a store's UTF-8.
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  private StoredJson() {}

  static String write(Object record) {
    return JSON.writeValueAsString(record);
  }

  /** Null where the text is not of this type. */
  static <T> @Nullable T read(String json, Class<T> type) {
    try {
      return JSON.readValue(json, type);
    } catch (JacksonException unreadable) {
      return null;
    }
  }
}
