package dev.agentresilience.tool.bytecode;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.ToolMethods;
import dev.agentresilience.tool.listed.ModelTools;
import java.lang.reflect.Method;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.asm.Type;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.annotation.AnnotatedElementUtils;

/** Checks the application's byte code at start-up for calls that would bypass a tool's proxy. */
public final class BytecodeCheck {
  private static final String OWN_FILE = Type.getInternalName(BytecodeCheck.class) + ".class";

  /** Libraries and unrelated applications have packages below each of these. */
  private static final Set<String> SHARED_ROOTS =
      Set.of("org/springframework", "dev/langchain4j", "io/github", "com/github");

  private final ModelTools tools;
  private final ClassLoader loader;
  private final Set<Class<?>> beanClasses;
  private final Map<Class<?>, List<Method>> toolsNeedingProxy = new LinkedHashMap<>();

  /** The first parts of the names of the application's packages. */
  private final Set<String> roots = new HashSet<>();

  private boolean offersTools;

  private BytecodeCheck(
      ConfigurableListableBeanFactory beans, Collection<Class<?>> classes, ModelTools tools) {
    beanClasses = new LinkedHashSet<>(classes);
    this.tools = tools;
    loader =
        Objects.requireNonNullElse(
            beans.getBeanClassLoader(), BytecodeCheck.class.getClassLoader());
    if (AutoConfigurationPackages.has(beans)) {
      AutoConfigurationPackages.get(beans).forEach(name -> roots.add(rootOf(name + ".")));
    }
    beanClasses.forEach(this::note);
  }

  /**
   * What is wrong in the code. An application with no tool that could be affected has none of its
   * code read.
   */
  public static List<Mistake> mistakes(
      ConfigurableListableBeanFactory beans,
      Collection<Class<?>> beanClasses,
      ModelTools tools,
      boolean hasTasks) {
    return new BytecodeCheck(beans, beanClasses, tools).mistakes(hasTasks);
  }

  private List<Mistake> mistakes(boolean hasTasks) {
    boolean hasRoutes = offersTools || tools.hasListed();
    if (!hasRoutes && toolsNeedingProxy.isEmpty()) {
      return List.of();
    }
    Collection<Class<?>> start = hasRoutes ? beanClasses : toolsNeedingProxy.keySet();
    start.stream().filter(BytecodeCheck::isOutsideJars).forEach(this::addRootOf);
    ApplicationCode code = new ApplicationCode(start, applications(), loader);
    Set<Mistake> mistakes = new LinkedHashSet<>(SelfCallCheck.in(code, toolsNeedingProxy));
    if (hasRoutes) {
      mistakes.addAll(new UnguardedCallCheck(code, tools, hasTasks).mistakes());
    }
    return List.copyOf(mistakes);
  }

  private void note(Class<?> beanClass) {
    List<Method> risky = new ArrayList<>();
    for (Method method : ToolMethods.of(beanClass)) {
      AgentTool tool = AnnotatedElementUtils.findMergedAnnotation(method, AgentTool.class);
      if (tool != null && (tool.effect() != Effect.NONE || !tool.approveWhen().isEmpty())) {
        risky.add(method);
      }
      offersTools = offersTools || !ToolMethods.offeredNames(method).isEmpty();
    }
    for (Method method : tools.hasListed() ? ToolMethods.offeredBy(beanClass) : List.<Method>of()) {
      String name = ToolMethods.listedName(method, tools::isListed);
      ToolSpec spec = name == null ? null : tools.specOf(name);
      if (spec != null && (spec.effect() != Effect.NONE || spec.hasApproval())) {
        risky.add(method);
      }
    }
    if (!risky.isEmpty() || !ToolMethods.of(beanClass).isEmpty()) {
      addRootsOf(beanClass);
    }
    if (!risky.isEmpty()) {
      toolsNeedingProxy.put(beanClass, risky);
    }
  }

  /** A base class of another module can call a tool too. */
  private void addRootsOf(Class<?> type) {
    if (!isOfFramework(type)) {
      addRootOf(type);
      Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
          .forEach(this::addRootsOf);
    }
  }

  private void addRootOf(Class<?> type) {
    if (!isOfFramework(type)) {
      roots.add(rootOf(type.getName()));
    }
  }

  private static boolean isOfFramework(Class<?> type) {
    return type.getName().startsWith("java.")
        || type.getName().startsWith("org.springframework.")
        || ApplicationCode.isOfAiLibrary(Type.getInternalName(type));
  }

  private static String rootOf(String className) {
    List<String> parts = List.of(className.split("[./]", 4));
    String root = String.join("/", parts.subList(0, Math.min(2, parts.size() - 1)));
    return SHARED_ROOTS.contains(root) && parts.size() == 4 ? root + "/" + parts.get(2) : root;
  }

  private static boolean isOutsideJars(Class<?> type) {
    var source = type.getProtectionDomain().getCodeSource();
    return source != null && String.valueOf(source.getLocation()).matches("file:.*/");
  }

  /** This library's own classes may share a root with the application's. */
  private Predicate<String> applications() {
    String ownPlace = String.valueOf(loader.getResource(OWN_FILE)).replace(OWN_FILE, "");
    return type -> {
      if (!roots.contains(rootOf(type))) {
        return false;
      }
      URL file = loader.getResource(type + ".class");
      return file != null && !file.toString().startsWith(ownPlace);
    };
  }
}
