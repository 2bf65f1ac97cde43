package dev.agentresilience.released;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import dev.agentresilience.springai.RepairAdvisor;
import java.lang.annotation.Retention;
import java.lang.annotation.Target;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** The API as lines of text, each one thing that a program may rely on. */
final class ApiSignatures {
  private static final Set<String> PACKAGES =
      Set.of("dev.agentresilience", "dev.agentresilience.test");

  private ApiSignatures() {}

  static List<Class<?>> types() {
    return new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/"))
            .importPackages("dev.agentresilience")
            .stream()
            .filter(
                type ->
                    PACKAGES.contains(type.getPackageName())
                        || type.isEquivalentTo(RepairAdvisor.class))
            .<Class<?>>map(JavaClass::reflect)
            .filter(ApiSignatures::isVisible)
            .toList();
  }

  static SortedSet<String> all() {
    SortedSet<String> lines = new TreeSet<>();
    types().forEach(type -> lines.addAll(of(type)));
    // Applications name these two to import or exclude them, and use nothing in them.
    lines.add(AgentResilienceAutoConfiguration.class.getName());
    lines.add(AgentResilienceHttpAutoConfiguration.class.getName());
    return lines;
  }

  static List<String> of(Class<?> type) {
    List<String> facts = new ArrayList<>(List.of(type.toGenericString()));
    Stream.concat(
            Stream.ofNullable(type.getGenericSuperclass()),
            Arrays.stream(type.getGenericInterfaces()))
        .filter(supertype -> supertype != Object.class)
        .map(Type::getTypeName)
        .forEach(supertype -> facts.add("is a " + supertype));
    if (type.isAnnotation()) {
      facts.add("retention " + type.getAnnotation(Retention.class).value());
      Arrays.stream(type.getAnnotation(Target.class).value())
          .forEach(target -> facts.add("target " + target));
    }
    Stream.<Member[]>of(
            type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
        .flatMap(Arrays::stream)
        .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
        .forEach(member -> facts.add(describe(member)));
    return facts.stream().map(fact -> lineFor(type, fact)).toList();
  }

  static String lineFor(Class<?> type, String fact) {
    return (type.getName() + ": " + fact.replace(type.getName() + ".", ""))
        .replace("dev.agentresilience.", "")
        .replace("java.lang.", "");
  }

  static String describe(Member member) {
    if (member instanceof Field field) {
      // The compiler copies a constant into the program, so its value is part of the API.
      return field.getType() == String.class && Modifier.isStatic(field.getModifiers())
          ? field.toGenericString() + " = " + ReflectionUtils.getField(field, null)
          : field.toGenericString();
    }
    String signature = ((Executable) member).toGenericString();
    return member instanceof Method method && method.getDefaultValue() != null
        ? signature + " default '" + ObjectUtils.nullSafeToString(method.getDefaultValue()) + "'"
        : signature;
  }

  private static boolean isVisible(Class<?> type) {
    return type == null || (isVisible(type.getModifiers()) && isVisible(type.getEnclosingClass()));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }
}
