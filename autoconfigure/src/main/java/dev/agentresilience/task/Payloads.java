package dev.agentresilience.task;

import dev.agentresilience.effect.ArgumentHash;
import dev.agentresilience.effect.ResultMapper;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Payloads as JSON. They outlive a deploy, so a field that only one side has does no harm. No
 * message quotes a value.
 */
final class Payloads {
  private static final int MAX_BYTES = 256 * 1024;

  private static final JsonMapper JSON =
      ResultMapper.create()
          .rebuild()
          .disable(
              DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
              DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
              DeserializationFeature.ACCEPT_FLOAT_AS_INT)
          .build();

  private Payloads() {}

  static @Nullable String write(@Nullable Object payload) {
    if (payload == null) {
      return null;
    }
    byte[] json;
    try {
      // Refuses a stream, a lambda or a cycle, which Jackson would drain or write as nothing.
      hash(payload);
      json = JSON.writeValueAsBytes(payload);
    } catch (RuntimeException notData) {
      throw new IllegalArgumentException(
          "A payload must be plain data that can be written as JSON, and this %s is not"
              .formatted(payload.getClass().getName()));
    }
    if (json.length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "The payload is larger than 256 KiB as JSON. Store it elsewhere, and submit its key.");
    }
    return new String(json, StandardCharsets.UTF_8);
  }

  static @Nullable Object read(@Nullable String json, ResolvableType type)
      throws BodyFailedException {
    if (json == null) {
      if (type.toClass().isPrimitive()) {
        throw new BodyFailedException("There is no payload, but the method takes " + type, true);
      }
      return null;
    }
    try {
      return JSON.readValue(json, ResultMapper.javaType(type, JSON.getTypeFactory()));
    } catch (RuntimeException unfit) {
      throw new BodyFailedException(
          "The payload does not fit %s%s: %s"
              .formatted(type, placeOf(unfit), unfit.getClass().getSimpleName()),
          true);
    }
  }

  private static String placeOf(RuntimeException unfit) {
    if (!(unfit instanceof JacksonException jackson) || jackson.getPath().isEmpty()) {
      return "";
    }
    return jackson.getPath().stream()
        .map(step -> Objects.toString(step.getPropertyName(), Integer.toString(step.getIndex())))
        .collect(Collectors.joining(".", " at ", ""));
  }

  /** The type, where it is known, tells a set from a list: its order differs between JVMs. */
  static boolean areSame(
      @Nullable String one, @Nullable String other, @Nullable ResolvableType type) {
    if (one == null || other == null) {
      return one == null && other == null;
    }
    try {
      return JSON.readTree(one).equals(JSON.readTree(other))
          || (type != null && hash(read(one, type)).equals(hash(read(other, type))));
    } catch (BodyFailedException | IllegalArgumentException notComparable) {
      return false;
    }
  }

  private static String hash(@Nullable Object payload) {
    return ArgumentHash.of(Collections.<String, @Nullable Object>singletonMap("payload", payload));
  }
}
