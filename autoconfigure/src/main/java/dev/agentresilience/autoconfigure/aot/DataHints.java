package dev.agentresilience.autoconfigure.aot;

import static org.springframework.aot.hint.MemberCategory.ACCESS_DECLARED_FIELDS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_DECLARED_CONSTRUCTORS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.ResourceHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.core.ResolvableType;

/**
 * Opens the types of arguments and results to SpEL, to Jackson and to the hash of arguments.
 * Spring's own registrar follows only getters, and two calls that differ in a field that the hash
 * cannot see would be taken for one.
 */
final class DataHints {
  /** Their containers hold data, but their own fields lead into the whole framework. */
  private static final List<String> FRAMEWORKS =
      List.of(
          "java.",
          "org.springframework.",
          "reactor.",
          "io.modelcontextprotocol.",
          "dev.langchain4j.");

  private final ReflectionHints hints;
  private final ResourceHints resources;
  private final BindingReflectionHintsRegistrar binding = new BindingReflectionHintsRegistrar();
  private final Set<Object> seen = new HashSet<>();

  DataHints(RuntimeHints all) {
    hints = all.reflection();
    resources = all.resources();
  }

  void register(ResolvableType declared) {
    Class<?> type = declared.resolve();
    if (type == null || type.isPrimitive() || !seen.add(List.of(type, declared.getType()))) {
      return;
    }
    if (declared.isArray()) {
      hints.registerType(type);
      register(declared.getComponentType());
      return;
    }
    List.of(declared.getGenerics()).forEach(this::register);
    hints.registerType(type, INVOKE_PUBLIC_METHODS);
    if (FRAMEWORKS.stream().noneMatch(type.getName()::startsWith)) {
      registerMembers(type);
    }
  }

  private void registerMembers(Class<?> type) {
    binding.registerReflectionHints(hints, type);
    hints.registerType(type, ACCESS_DECLARED_FIELDS, INVOKE_DECLARED_CONSTRUCTORS);
    if (!type.isRecord()) {
      // Its bytecode, and its builder's, shows which fields are caches.
      Stream.of(type.getNestMembers()).forEach(resources::registerType);
    }
    for (Field field : type.getDeclaredFields()) {
      if (!Modifier.isStatic(field.getModifiers())) {
        register(ResolvableType.forField(field));
      }
    }
    register(ResolvableType.forClass(type).getSuperType());
    if (type.isSealed()) {
      for (Class<?> subtype : type.getPermittedSubclasses()) {
        register(ResolvableType.forClass(subtype));
      }
    }
  }
}
