package dev.agentresilience.tool.bytecode;

import dev.agentresilience.tool.bytecode.CallSite.Member;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * The calls in the application's methods, and where their objects come from. It reads only what its
 * beans can reach, so that tests and unused code beside them are not reported. What it cannot
 * follow, such as reflection or a call through an interface, has no origin.
 */
final class ApplicationCode {
  static final String CHAT_CLIENT = "org/springframework/ai/chat/client/ChatClient";

  private static final List<String> AI_LIBRARIES =
      List.of("org/springframework/ai/", "dev/langchain4j/", "io/modelcontextprotocol/");

  private final ClassLoader loader;
  private final Predicate<String> isApplications;
  private final Map<String, Optional<ClassFile>> files = new HashMap<>();
  private final Map<String, Optional<Class<?>>> classes = new HashMap<>();
  private final Set<String> instantiated = new HashSet<>();
  private final Set<Member> reached = new HashSet<>();
  private final Map<String, Set<Member>> unread = new LinkedHashMap<>();
  private final Map<Member, List<TrackedObject>> parameters = new HashMap<>();
  private final Map<Member, TrackedObject> values = new HashMap<>();
  private final List<CallSite> calls = new ArrayList<>();
  private final List<TrackedObject> beans = new ArrayList<>();

  /**
   * Reads it.
   *
   * @param isApplications tells by its internal name whether a class is to be read
   */
  ApplicationCode(
      Collection<Class<?>> beanClasses, Predicate<String> isApplications, ClassLoader loader) {
    this.loader = loader;
    this.isApplications = isApplications;
    for (Class<?> beanClass : beanClasses) {
      instantiate(Type.getInternalName(beanClass));
      // A generated class has no file to name its interfaces, whose default methods are code too.
      Stream.of(beanClass.getInterfaces()).map(Type::getInternalName).forEach(this::instantiate);
    }
    while (!unread.isEmpty()) {
      String owner = unread.keySet().iterator().next();
      Set<Member> methods = Set.copyOf(unread.getOrDefault(owner, Set.of()));
      unread.remove(owner);
      file(owner)
          .orElseThrow()
          .read(methods, (method, access) -> new ObjectFlowVisitor(this, method, access));
    }
  }

  /** All but those by which a bridge method passes its own call on. */
  List<CallSite> calls() {
    return calls;
  }

  /** The results of {@code @Bean} methods. */
  List<TrackedObject> beans() {
    return beans;
  }

  /** {@code Object} where there is no type, or it cannot be loaded. */
  Class<?> load(@Nullable String type) {
    return type == null
        ? Object.class
        : classes.computeIfAbsent(type, this::tryToLoad).orElse(Object.class);
  }

  private Optional<Class<?>> tryToLoad(String type) {
    try {
      return Optional.of(ClassUtils.forName(type.replace('/', '.'), loader));
    } catch (ClassNotFoundException | LinkageError needsAbsentLibrary) {
      return Optional.empty();
    }
  }

  /** Any method of an object may be called, by Spring or by whoever is given it. */
  TrackedObject instantiate(String type) {
    if (instantiated.add(type)) {
      file(type)
          .ifPresent(
              file -> {
                file.methods.forEach(this::reach);
                file.supertypes.forEach(this::instantiate);
              });
    }
    return new TrackedObject(TrackedObject.Kind.NEW, type);
  }

  private void reach(Member method) {
    if (reached.add(method)) {
      unread.computeIfAbsent(method.owner(), unseen -> new HashSet<>()).add(method);
      if (isManaged(method)) {
        beans.add(resultOf(method));
      }
    }
  }

  List<TrackedObject> parametersOf(Member method) {
    return parameters.computeIfAbsent(
        method, unseen -> method.parameters().stream().map(TrackedObject::of).toList());
  }

  TrackedObject resultOf(Member method) {
    return values.computeIfAbsent(
        method, unseen -> TrackedObject.of(Type.getReturnType(method.descriptor())));
  }

  TrackedObject field(Member named) {
    Member field = declarationOf(named);
    if (field == null) {
      return TrackedObject.of(Type.getType(named.descriptor()));
    }
    Member initializer = new Member(field.owner(), "<clinit>", "()V");
    if (initializer.equals(declarationOf(initializer))) {
      reach(initializer);
    }
    return values.computeIfAbsent(
        field,
        unseen -> {
          TrackedObject value = TrackedObject.of(Type.getType(field.descriptor()));
          value.isInjected |= value != TrackedObject.NONE && isManaged(field);
          return value;
        });
  }

  /** Notes a call, and returns its result. */
  TrackedObject call(CallSite call) {
    if (!file(call.caller().owner()).orElseThrow().bridges.contains(call.caller())) {
      calls.add(call);
    }
    TrackedObject result = TrackedObject.of(Type.getReturnType(call.called().descriptor()));
    TrackedObject made =
        call.receiver().kind == TrackedObject.Kind.NEW && isConstructor(call)
            ? call.receiver()
            : result;
    if (made != TrackedObject.NONE) {
      made.madeBy = call;
    }
    Member own = declarationOf(call.called());
    if (own == null) {
      followLibrary(call, made);
    } else {
      followOwn(call, own, made);
    }
    return result;
  }

  private void followOwn(CallSite call, Member method, TrackedObject made) {
    reach(method);
    for (int index = 0; index < call.arguments().size(); index++) {
      TrackedObject parameter = parametersOf(method).get(index);
      parameter.mayBe(call.arguments().get(index));
      if (isConstructor(call) && isOfAiLibrary(parameter.type)) {
        made.holds(call.arguments().get(index));
      }
    }
    // A configuration class answers the call of a @Bean method with the bean.
    if (!isManaged(method)) {
      made.mayBe(resultOf(method));
    }
  }

  /** Collections and the AI libraries' builders pass on what they are given. Text holds nothing. */
  private static void followLibrary(CallSite call, TrackedObject made) {
    Member called = call.called();
    if (called.owner().equals("java/util/Objects") && !call.arguments().isEmpty()) {
      made.mayBe(call.arguments().get(0));
    } else if (called.owner().startsWith(CHAT_CLIENT)) {
      if (made.type != null && made.type.startsWith(CHAT_CLIENT)) {
        made.mayBe(call.receiver());
      }
    } else if ((called.owner().startsWith("java/util/") || isOfAiLibrary(called.owner()))
        && !"java/lang/String".equals(made.type)) {
      made.holds(call.receiver());
      boolean keeps =
          called.name().matches("add(All)?|put(All|IfAbsent)?|toolCallbacks|toolObjects");
      if (!called.name().equals("toolContext")) {
        call.arguments().forEach(keeps ? call.receiver()::holds : made::holds);
      }
    }
  }

  private static boolean isConstructor(CallSite call) {
    return call.called().name().equals("<init>");
  }

  static boolean isOfAiLibrary(@Nullable String type) {
    return type != null && AI_LIBRARIES.stream().anyMatch(type::startsWith);
  }

  private boolean isManaged(Member declared) {
    return file(declared.owner()).orElseThrow().managed.contains(declared);
  }

  /** Null for a member of a library. */
  @Nullable Member declarationOf(Member named) {
    ClassFile file = file(named.owner()).orElse(null);
    if (file == null) {
      return null;
    }
    return file.methods.contains(named) || file.fields.contains(named)
        ? named
        : file.supertypes.stream()
            .map(type -> new Member(type, named.name(), named.descriptor()))
            .flatMap(inherited -> Stream.ofNullable(declarationOf(inherited)))
            .findFirst()
            .orElse(null);
  }

  private Optional<ClassFile> file(String type) {
    return files.computeIfAbsent(type, this::readFile);
  }

  /** A generated class has no file, and nor has any class of a native image. */
  private Optional<ClassFile> readFile(String type) {
    URL location = isApplications.test(type) ? loader.getResource(type + ".class") : null;
    if (location == null) {
      return Optional.empty();
    }
    try (InputStream bytes = location.openStream()) {
      return Optional.of(new ClassFile(new ClassReader(bytes)));
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }
}
