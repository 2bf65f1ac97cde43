package dev.agentresilience.tool.bytecode;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;

/** An object in the application's byte code, with the others that it can come from. */
final class TrackedObject {
  /** A primitive, null, or anything else that is not followed. */
  static final TrackedObject NONE = new TrackedObject(Kind.OTHER, null);

  enum Kind {
    /** The receiver of the running method, which is never a proxy. */
    THIS,
    NEW,
    OTHER
  }

  final Kind kind;

  /** The internal name of its declared class, or that of an array's elements. */
  final @Nullable String type;

  /** The call that returned it, or its constructor's. */
  @Nullable CallSite madeBy;

  /** Where it is a string constant. */
  @Nullable String text;

  /** Spring overwrites an injected field, whatever the code has put there. */
  boolean isInjected;

  private final List<TrackedObject> same = new ArrayList<>(0);
  private final List<TrackedObject> parts = new ArrayList<>(0);

  TrackedObject(Kind kind, @Nullable String type) {
    this.kind = kind;
    this.type = type;
  }

  static TrackedObject of(Type declared) {
    Type element = declared.getSort() == Type.ARRAY ? declared.getElementType() : declared;
    return element.getSort() == Type.OBJECT
        ? new TrackedObject(Kind.OTHER, element.getInternalName())
        : NONE;
  }

  void mayBe(TrackedObject other) {
    if (this != NONE && other != NONE && other != this) {
      same.add(other);
    }
  }

  /** As a list holds an element, or a builder what it was given. */
  void holds(TrackedObject other) {
    if (this != NONE && other != NONE && other != this) {
      parts.add(other);
    }
  }

  /** Itself and all that it may be. */
  Set<TrackedObject> origins() {
    return reach(value -> false);
  }

  /** Its origins, and the contents of those that may be opened. */
  Set<TrackedObject> reach(Predicate<TrackedObject> opens) {
    Set<TrackedObject> seen = new LinkedHashSet<>();
    Deque<TrackedObject> next = new ArrayDeque<>(List.of(this));
    while (!next.isEmpty()) {
      TrackedObject value = next.remove();
      if (seen.add(value) && !value.isInjected) {
        next.addAll(value.same);
        if (!value.parts.isEmpty() && opens.test(value)) {
          next.addAll(value.parts);
        }
      }
    }
    return seen;
  }
}
