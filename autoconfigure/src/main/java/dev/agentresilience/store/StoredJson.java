package dev.agentresilience.store;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** The JSON of stored records. */
public final class StoredJson {
  private static final JsonMapper JSON =
      JsonMapper.builder()
          // Keeps lone surrogates whole on their way through a store's UTF-8.
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          // Keeps every digit of an amount that waits for approval.
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  private StoredJson() {}

  public static String write(Object record) {
    return JSON.writeValueAsString(record);
  }

  /** Null where the text is not of this type. */
  public static <T> @Nullable T read(String json, Class<T> type) {
    try {
      return JSON.readValue(json, type);
    } catch (JacksonException unreadable) {
      return null;
    }
  }
}
