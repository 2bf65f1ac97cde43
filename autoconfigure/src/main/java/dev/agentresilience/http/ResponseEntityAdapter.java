package dev.agentresilience.http;

import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.adapter.ValueAdapter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

/** Stores a {@link ResponseEntity} as its status, headers and body. */
public final class ResponseEntityAdapter implements ValueAdapter {

  private record StoredEntity<T>(int status, Map<String, List<String>> headers, @Nullable T body) {}

  private static final Set<String> FIELDS = Set.of("status", "headers", "body");

  @Override
  public boolean adapts(Class<?> type) {
    return type == ResponseEntity.class;
  }

  @Override
  public Class<?> storedClass() {
    return StoredEntity.class;
  }

  @Override
  public Object toStored(Object value) {
    ResponseEntity<?> entity = (ResponseEntity<?>) value;
    return new StoredEntity<>(
        entity.getStatusCode().value(), HeaderMaps.of(entity.getHeaders()), entity.getBody());
  }

  @Override
  public Object fromStored(Object stored, Class<?> declared) {
    StoredEntity<?> entity = (StoredEntity<?>) stored;
    HttpHeaders headers = new HttpHeaders();
    entity.headers().forEach(headers::put);
    return ResponseEntity.status(entity.status()).headers(headers).body(entity.body());
  }

  /** Takes {@code {"status":201,"body":...}}, with or without headers, or the body of a 200. */
  @Override
  public Object interpret(@Nullable Object given, ResolvableType declared) {
    boolean container = given instanceof Map || given instanceof List;
    if (!container && declared.getGeneric(0).toClass().isInstance(given)) {
      return ResponseEntity.ok(given);
    }
    Map<Object, @Nullable Object> entity = new HashMap<>();
    entity.put("status", 200);
    entity.put("headers", Map.of());
    if (given instanceof Map<?, ?> whole
        && FIELDS.containsAll(whole.keySet())
        && whole.get("status") instanceof Integer status
        && whole.containsKey("body")) {
      if (status < 100 || ErrorResponse.isError(status)) {
        throw new UnfitValueException("has a status that is not that of a success");
      }
      entity.putAll(whole);
    } else {
      entity.put("body", given);
    }
    return entity;
  }
}
