package dev.agentresilience.failure.protocol;

import dev.agentresilience.failure.AccessorPath;
import org.jspecify.annotations.Nullable;

/** An exception, as an instance of a class that we do not compile against. */
record KnownByName(Class<?> type, Throwable exception) {

  /** Null unless its class or a superclass has the name. */
  static @Nullable KnownByName as(String name, Throwable exception) {
    for (Class<?> type = exception.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals(name)) {
        return new KnownByName(type, exception);
      }
    }
    return null;
  }

  @Nullable Object get(String path) {
    return new AccessorPath(path).read(type, exception);
  }
}
