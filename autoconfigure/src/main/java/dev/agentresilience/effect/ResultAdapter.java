package dev.agentresilience.effect;

import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Stands in for a return type of an optional library, which JSON cannot carry as it is. */
public interface ResultAdapter {

  /** The class that is adapted where a tool declares exactly it. */
  Class<?> type();

  /** The type of the stand-in: plain data, whose fields are part of the stored format. */
  ResolvableType storedType(ResolvableType declared);

  Object toStored(Object result);

  Object fromStored(Object stored);

  /** The stand-in, or its JSON form, for an operator's result that is not of {@link #type}. */
  Object givenToStored(@Nullable Object given, ResolvableType declared);
}
