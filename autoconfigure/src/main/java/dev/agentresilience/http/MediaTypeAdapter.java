package dev.agentresilience.http;

import dev.agentresilience.value.adapter.ValueAdapter;
import org.springframework.http.MediaType;

/** Stores a {@link MediaType} as its text, since its charset lives in a transient field. */
public final class MediaTypeAdapter implements ValueAdapter {

  @Override
  public boolean adapts(Class<?> type) {
    return type == MediaType.class;
  }

  @Override
  public Class<?> storedClass() {
    return String.class;
  }

  @Override
  public Object toStored(Object value) {
    return value.toString();
  }

  @Override
  public Object fromStored(Object stored, Class<?> declared) {
    return MediaType.parseMediaType((String) stored);
  }
}
