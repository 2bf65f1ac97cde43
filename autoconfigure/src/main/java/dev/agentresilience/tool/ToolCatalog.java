package dev.agentresilience.tool;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.engine.GuardedOperation;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.GenericTypeResolver;
import org.springframework.util.ClassUtils;

/** The application's tools, each read once. */
public final class ToolCatalog {
  private final Engine engine;
  private final DomainDefinition defaults;
  private final Set<String> configured;
  private final ProxyRules proxyRules;
  private final DatabaseDependencies databases;
  private final List<Mistake> earlierMistakes;
  private final Map<Source, Entry> entries = new LinkedHashMap<>();
  private final Map<String, String> whereByName = new HashMap<>();

  private final List<List<ToolSpec>> chains = new ArrayList<>();
  private final Map<String, ToolSpec> offered = new ConcurrentHashMap<>();
  private final UndoableTools undoable = new UndoableTools();
  private final List<ToolSpec> listed = new ArrayList<>();

  private record Source(Class<?> beanClass, Method method) {}

  /** The guarded method is null where there are mistakes. */
  private record Entry(
      ToolDeclaration declared, List<Mistake> mistakes, @Nullable GuardedMethod guarded) {}

  /**
   * A tool as the envelope sees it.
   *
   * @param fallbackTools the names of its fallbacks that are tools themselves
   */
  public record Summary(ToolSpec spec, List<String> fallbackTools) {}

  /**
   * Creates it empty.
   *
   * @param engine has the configured domains, and no others yet
   * @param earlierMistakes those of the settings; while there are any, no tool is invoked
   */
  public ToolCatalog(
      Engine engine,
      DomainDefinition defaults,
      ProxyRules proxyRules,
      DatabaseDependencies databases,
      List<Mistake> earlierMistakes) {
    this.engine = engine;
    this.defaults = defaults;
    this.proxyRules = proxyRules;
    this.databases = databases;
    this.earlierMistakes = earlierMistakes;
    engine.contexts().undoBy(run -> new RunUndo(engine, undoable, run).undoAll());
    configured =
        engine.domains().stream().map(Domain::name).collect(Collectors.toCollection(TreeSet::new));
  }

  /** Reads the tools of these beans, and returns the mistakes of settings and tools. */
  public List<Mistake> scan(ConfigurableListableBeanFactory beans, Map<String, Class<?>> classes) {
    Set<Mistake> mistakes = new LinkedHashSet<>(earlierMistakes);
    Map<String, String> scannedByName = new HashMap<>();
    for (Map.Entry<String, Class<?>> found : classes.entrySet()) {
      String name = found.getKey();
      Class<?> beanClass = found.getValue();
      Object bean = beans.containsSingleton(name) ? beans.getSingleton(name) : null;
      for (Method method : ToolMethods.of(beanClass)) {
        MethodMistakes report =
            new MethodMistakes(
                "Bean '" + name + "', method " + ToolMethods.describe(beanClass, method));
        proxyRules.check(method, beanClass, bean, report);
        Entry entry = entry(new Source(beanClass, method));
        entry.mistakes().forEach(mistake -> report.add(mistake.cause(), mistake.fix()));
        checkName(entry, scannedByName, report);
        if (entry.declared().undo() != null) {
          undoable.noteBean(entry.declared().spec().name(), () -> beans.getBean(name));
        }
        mistakes.addAll(report.mistakes());
      }
    }
    return List.copyOf(mistakes);
  }

  private static void checkName(
      Entry entry, Map<String, String> whereByName, MethodMistakes report) {
    String name = entry.declared().spec().name();
    String other = whereByName.putIfAbsent(name, report.where());
    if (other != null && !other.equals(report.where())) {
      report.add(
          "The tool name '" + name + "' is taken by: " + other + ".",
          "Give one of them another with @AgentTool(name = ...).");
    }
  }

  /**
   * Also serves a call made while beans are still being created, and a class that only shows later.
   */
  synchronized GuardedMethod guardedMethodOf(Class<?> targetClass, Method called) {
    Class<?> beanClass = ClassUtils.getUserClass(targetClass);
    Method method = ProxyRules.declarationOf(called, beanClass);
    Entry entry = entry(new Source(beanClass, method));
    MethodMistakes report =
        new MethodMistakes(
            "Method " + ToolMethods.describe(beanClass, method), new ArrayList<>(earlierMistakes));
    report.mistakes().addAll(entry.mistakes());
    checkName(entry, whereByName, report);
    if (!report.mistakes().isEmpty()) {
      throw new MistakesException(report.mistakes());
    }
    return requireNonNull(entry.guarded());
  }

  private synchronized Entry entry(Source source) {
    Entry known = entries.get(source);
    if (known != null) {
      return known;
    }
    MethodMistakes report =
        new MethodMistakes("Method " + ToolMethods.describe(source.beanClass(), source.method()));
    ToolReader reader = new ToolReader(source.beanClass(), source.method());
    ToolDeclaration declared = reader.read(databases, report);
    if (!reader.hasOwnDomain()) {
      checkDomain(reader.domain(), report);
    }
    if (declared.spec().effect() != Effect.NONE && report.mistakes().isEmpty()) {
      checkResult(declared.spec(), report);
    }
    ToolMethods.offeredNames(source.method()).forEach(name -> offered.put(name, declared.spec()));
    if (leadsTo(source, declared, new HashSet<>())) {
      report.add("Its fallbacks lead back to it.", "Remove one fallback of the circle.");
    }
    // A domain that is missing is a mistake already. Defining it lets the other checks go on.
    engine.define(declared.spec().domain(), defaults);
    declared.spec().fallbacks().stream()
        .map(ToolSpec.Fallback::domain)
        .filter(Objects::nonNull)
        .forEach(domain -> engine.define(domain, defaults));
    UndoMethod undo = declared.undo();
    if (undo != null) {
      undo.checkArguments(engine.values(), report);
      undoable.add(declared.spec().name(), undo, engine, defaults);
    }
    GuardedMethod guarded =
        report.mistakes().isEmpty()
            ? new GuardedMethod(engine.guard(declared.spec()), declared, engine.values(), undoable)
            : null;
    Entry entry = new Entry(declared, report.mistakes(), guarded);
    entries.put(source, entry);
    return entry;
  }

  /** Guards a tool that the settings describe. */
  public synchronized GuardedOperation guardListed(
      ToolSpec spec, boolean hasOwnDomain, MethodMistakes report) {
    if (!hasOwnDomain) {
      checkDomain(spec.domain(), report);
    }
    engine.define(spec.domain(), defaults);
    listed.add(spec);
    return engine.guard(spec);
  }

  /** The annotated tool that models call by this name, or null. */
  public @Nullable ToolSpec offeredAs(String name) {
    return offered.get(name);
  }

  /** Null unless an annotated method has this name. */
  public synchronized @Nullable EditableMethod editable(String name) {
    return entries.entrySet().stream()
        .filter(entry -> entry.getValue().declared().spec().name().equals(name))
        .findFirst()
        .map(entry -> editable(entry.getKey(), entry.getValue().declared()))
        .orElse(null);
  }

  private static EditableMethod editable(Source source, ToolDeclaration declared) {
    ToolParameters names = new ToolReader(source.beanClass(), source.method()).parameters();
    List<EditableMethod.Parameter> parameters = new ArrayList<>();
    for (int index : declared.own()) {
      Type type =
          GenericTypeResolver.resolveType(
              source.method().getGenericParameterTypes()[index], source.beanClass());
      parameters.add(new EditableMethod.Parameter(index, names.nameOf(index), type));
    }
    return new EditableMethod(parameters, source.method().getParameterCount(), declared.key());
  }

  /** The annotated tools' own names, and those that models call them by. */
  public synchronized List<String> annotatedNames() {
    return Stream.concat(
            entries.values().stream().map(entry -> entry.declared().spec().name()),
            offered.keySet().stream())
        .toList();
  }

  private void checkResult(ToolSpec spec, MethodMistakes report) {
    try {
      engine.values().check(spec.resultType());
    } catch (UnfitValueException unfit) {
      report.add(
          "Its result cannot be stored for a replay: it " + unfit.getMessage() + ".",
          "Return " + ValueCodec.STORABLE_TYPES);
    }
  }

  private void checkDomain(String domain, MethodMistakes report) {
    if (!configured.contains(domain)
        && configured.stream()
            .map(DomainNames::canonical)
            .noneMatch(DomainNames.canonical(domain)::equals)) {
      report.add(
          "The domain '" + domain + "' is not configured.",
          "Add agent.resilience.domains."
              + domain
              + ", with a preset or any other key"
              + (configured.isEmpty()
                  ? "."
                  : ", or use one of: " + String.join(", ", configured) + "."));
    }
  }

  private boolean leadsTo(Source start, ToolDeclaration from, Set<Method> seen) {
    return from.fallbacks().stream()
        .filter(fallback -> fallback.isTool() && seen.add(fallback.method()))
        .anyMatch(
            fallback ->
                fallback.method().equals(start.method())
                    || leadsTo(
                        start,
                        new ToolReader(start.beanClass(), fallback.method())
                            .read(databases, new MethodMistakes("")),
                        seen));
  }

  /** Notes models that are tried in this order, for the envelope. */
  public synchronized void addChain(List<ToolSpec> models) {
    chains.add(models);
  }

  public synchronized List<List<ToolSpec>> chains() {
    return List.copyOf(chains);
  }

  /** The tools that have no mistakes. */
  public synchronized List<Summary> summaries() {
    return Stream.concat(
            entries.entrySet().stream()
                .filter(entry -> entry.getValue().guarded() != null)
                .map(entry -> summary(entry.getKey(), entry.getValue().declared())),
            listed.stream().map(spec -> new Summary(spec, List.of())))
        .toList();
  }

  private static Summary summary(Source source, ToolDeclaration declared) {
    return new Summary(
        declared.spec(),
        declared.fallbacks().stream()
            .filter(RecoveryMethod::isTool)
            .map(fallback -> new ToolReader(source.beanClass(), fallback.method()).name())
            .toList());
  }
}
