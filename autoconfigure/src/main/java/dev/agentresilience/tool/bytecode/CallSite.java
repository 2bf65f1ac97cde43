package dev.agentresilience.tool.bytecode;

import java.util.List;
import org.springframework.asm.Type;

/**
 * A call in the application's byte code, or a method reference.
 *
 * @param isExact whether it passes over overriding methods, as {@code super.pay()} does
 * @param receiver {@link TrackedObject#NONE} for a static method
 */
record CallSite(
    Member caller,
    int line,
    Member called,
    boolean isExact,
    TrackedObject receiver,
    List<TrackedObject> arguments) {

  /** A method or a field, as a class file names it. */
  record Member(String owner, String name, String descriptor) {
    List<Type> parameters() {
      return List.of(Type.getArgumentTypes(descriptor));
    }

    /** The method in the source, which for a lambda is the one around it. */
    String sourceName() {
      return name.replaceFirst("^lambda\\$(.+)\\$\\w+$", "$1");
    }
  }

  String where() {
    return caller.owner().replace('/', '.')
        + "."
        + caller.sourceName()
        + (line > 0 ? ", line " + line : "");
  }
}
