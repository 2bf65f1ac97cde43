package dev.agentresilience.task.definition;

import dev.agentresilience.AgentTask;
import dev.agentresilience.agent.TaskContexts;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.LazyResults;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.task.command.CommandSettings;
import dev.agentresilience.tool.MethodMistakes;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.value.ValueCodec;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** The application's tasks: its {@code @AgentTask} methods and its configured commands. */
public final class TaskCatalog {
  public static final int MAX_NAME = 200;

  private static final String KEYS = "agent.resilience.tasks.";

  private final Payloads payloads;
  private final Results results;
  private final Engine engine;
  private final SchedulerSettings settings;
  private final Map<String, TaskDefinition> byKey = new ConcurrentHashMap<>();
  private volatile boolean scanned;

  public TaskCatalog(Engine engine, SchedulerSettings settings) {
    this.engine = engine;
    this.settings = settings;
    payloads = new Payloads(engine.values());
    results = new Results(engine.values());
  }

  /** Reads the methods of these beans, joins them with their keys, and returns the mistakes. */
  public List<Mistake> scan(ConfigurableListableBeanFactory beans, Map<String, Class<?>> classes) {
    List<Mistake> mistakes = new ArrayList<>();
    Map<String, String> whereByKey = new HashMap<>();
    classes.forEach((bean, type) -> scanBean(beans, bean, type, whereByKey, mistakes));
    settings.tasks().forEach((name, keys) -> addCommand(name, keys, whereByKey, mistakes));
    scanned = true;
    return mistakes;
  }

  private void scanBean(
      ConfigurableListableBeanFactory beans,
      String bean,
      Class<?> beanClass,
      Map<String, String> whereByKey,
      List<Mistake> mistakes) {
    Object instance = beans.containsSingleton(bean) ? beans.getSingleton(bean) : null;
    annotated(beanClass)
        .forEach(
            (method, annotation) -> {
              String where =
                  "Bean '%s', method %s.%s".formatted(bean, beanClass.getName(), method.getName());
              String name = annotation.name().isEmpty() ? method.getName() : annotation.name();
              MethodMistakes report = new MethodMistakes(where, mistakes);
              checkName(name, whereByKey, report);
              checkSignature(method, beanClass, report);
              checkProxy(method, instance, report);
              TaskSettings keys = keysOf(name);
              MethodBody body =
                  new MethodBody(
                      () -> beans.getBean(bean),
                      beanClass,
                      method,
                      new TaskContexts(engine),
                      payloads);
              checkPayload(body, report);
              byKey.put(
                  TaskDefinition.keyOf(name),
                  new TaskDefinition(name, keys, domainOf(keys), body, engine.pauses()));
            });
  }

  private static Map<Method, AgentTask> annotated(Class<?> beanClass) {
    if (!AnnotationUtils.isCandidateClass(beanClass, AgentTask.class)) {
      return Map.of();
    }
    try {
      return MethodIntrospector.selectMethods(
          beanClass,
          (MethodIntrospector.MetadataLookup<AgentTask>)
              method -> AnnotatedElementUtils.findMergedAnnotation(method, AgentTask.class));
    } catch (IllegalStateException | LinkageError needsAbsentLibrary) {
      return Map.of();
    }
  }

  private static void checkName(
      String name, Map<String, String> whereByKey, MethodMistakes report) {
    if (DomainNames.canonical(name).isEmpty() || name.length() > MAX_NAME) {
      report.add(
          "The task's name has no letter or digit, or over " + MAX_NAME + " characters.",
          "Give it another with @AgentTask(name = ...).");
    }
    String other = whereByKey.putIfAbsent(TaskDefinition.keyOf(name), report.where());
    if (other != null) {
      report.add(
          "The task name '" + name + "' is taken by: " + other + ".",
          "Give one of them another with @AgentTask(name = ...).");
    }
  }

  private static void checkSignature(Method method, Class<?> beanClass, MethodMistakes report) {
    if (returnsEarly(method, beanClass)) {
      report.add(
          "It can return before its work has ended, so the run would be done too early.",
          "Wait in the method, as with join() or block(), and remove any @Async. A task has a thread of its own.");
    } else if (method.getParameterCount() > 1) {
      report.add("A task takes one payload at most.", "Put the parameters into one record.");
    }
  }

  private void checkPayload(MethodBody body, MethodMistakes report) {
    String fault = body.payloadType == null ? null : payloads.faultOf(body.payloadType);
    if (fault != null) {
      report.add(
          "Its payload cannot be stored: it " + fault + ".", "Take " + ValueCodec.STORABLE_TYPES);
    }
  }

  private static boolean returnsEarly(Method method, Class<?> beanClass) {
    return LazyResults.isAsynchronous(method.getReturnType())
        || KotlinDetector.isSuspendingFunction(method)
        || AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class);
  }

  private static void checkProxy(Method method, @Nullable Object bean, MethodMistakes report) {
    if (bean == null || Modifier.isStatic(method.getModifiers())) {
      return;
    }
    if (AopUtils.isCglibProxy(bean)
        && (Modifier.isPrivate(method.getModifiers()) || Modifier.isFinal(method.getModifiers()))) {
      report.add(
          "The bean has a proxy, which cannot pass on a private or final method.",
          "Remove the modifier.");
    } else if (AopUtils.isJdkDynamicProxy(bean)
        && Arrays.stream(bean.getClass().getInterfaces())
            .noneMatch(
                type -> ClassUtils.hasMethod(type, method.getName(), method.getParameterTypes()))) {
      report.add(
          "The bean has a proxy of its interfaces, and none of them has this method.",
          "Declare it in one, or set spring.aop.proxy-target-class to true.");
    }
  }

  private void addCommand(
      String name, TaskSettings keys, Map<String, String> whereByKey, List<Mistake> mistakes) {
    String method = whereByKey.get(TaskDefinition.keyOf(name));
    CommandSettings command = keys.command();
    if (command == null && method == null) {
      mistakes.add(
          new Mistake(
              KEYS + name,
              "It has no command, and there is no @AgentTask method of this name.",
              "Set " + KEYS + name + ".command, or annotate a bean's method."));
    } else if (command != null && method != null) {
      mistakes.add(
          new Mistake(
              KEYS + name + ".command",
              "The task is a method already: " + method + ".",
              "Remove the command, or rename one of the two."));
    } else if (command != null) {
      Domain domain = domainOf(keys);
      byKey.put(
          TaskDefinition.keyOf(name),
          new TaskDefinition(
              name, keys, domain, new CommandBody(command, domain), engine.pauses()));
    }
  }

  private TaskSettings keysOf(String name) {
    return settings.tasks().entrySet().stream()
        .filter(entry -> TaskDefinition.keyOf(entry.getKey()).equals(TaskDefinition.keyOf(name)))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(settings.defaults());
  }

  private @Nullable Domain domainOf(TaskSettings keys) {
    return engine.domains().stream()
        .filter(domain -> Objects.equals(domain.name(), keys.domain()))
        .findFirst()
        .orElse(null);
  }

  public Payloads payloads() {
    return payloads;
  }

  public Results results() {
    return results;
  }

  /** By this process's settings, whether or not it has the task. */
  public Duration retentionOf(String task) {
    return keysOf(task).retention();
  }

  /** In the order of their names. */
  public List<TaskDefinition> tasks() {
    return byKey.values().stream().sorted(Comparator.comparing(TaskDefinition::name)).toList();
  }

  public boolean isEmpty() {
    return byKey.isEmpty();
  }

  /** False while beans are being created, when a task that exists may not be known yet. */
  public boolean isComplete() {
    return scanned;
  }

  public @Nullable TaskDefinition find(String name) {
    return byKey.get(TaskDefinition.keyOf(name));
  }
}
