package dev.agentresilience.value.adapter;

import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Stores a type of another library as plain data, so that its private fields do not matter. */
public interface ValueAdapter {

  /** Asked of declared types, and of the classes of values. */
  boolean adapts(Class<?> type);

  /**
   * The class of the plain form, whose fields are part of the stored format. It has no type
   * parameter, or the one of the adapted type.
   */
  Class<?> storedClass();

  Object toStored(Object value);

  Object fromStored(Object stored, Class<?> declared);

  /** What an operator means by a value that is not of the declared type: a value, or its JSON. */
  default @Nullable Object interpret(@Nullable Object given, ResolvableType declared) {
    return given;
  }
}
