package dev.agentresilience.autoconfigure.aot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IllformedLocaleException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.core.ResolvableType;
import org.springframework.javapoet.ClassName;
import org.springframework.util.ClassUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** Processes an application ahead of time, and holds its hints against what the code does. */
class RuntimeHintsTest {
  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("/test-classes/"))
          .importPackages("dev.agentresilience");

  private static RuntimeHints hints;

  static class Party {
    @SuppressWarnings("unused") // The hash of the arguments reads it.
    private Address hidden;
  }

  static class Customer extends Party {}

  record Address(String street) {}

  sealed interface Payment {}

  record Card(String number, List<Payment> earlier) implements Payment {}

  record Order(String id, Map<String, Customer[]> customers, Payment payment) {}

  record Receipt(String number) {}

  record Payload(int size) {}

  static class Shop {
    @AgentTool(effect = Effect.ONCE, key = "#order.id", fallback = "queue", reconcile = "find")
    public CompletableFuture<Receipt> place(Order order) {
      return new CompletableFuture<>();
    }

    Receipt queue(Order order) {
      return new Receipt("queued");
    }

    CompletableFuture<Reconciliation<Receipt>> find(Order order) {
      return new CompletableFuture<>();
    }

    @AgentTask
    public void work(Payload payload) {}
  }

  static class Model implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return new ChatResponse(List.of());
    }
  }

  @BeforeAll
  static void processAheadOfTime() {
    DefaultGenerationContext generation =
        new DefaultGenerationContext(
            new NameGenerator(ClassName.get("shop", "Shop")), new InMemoryGeneratedFiles());
    try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
      TestPropertyValues.of(
              "agent.resilience.domains.bank.retry.transient-exceptions=java.util.IllformedLocaleException")
          .applyTo(context);
      context.register(
          Shop.class,
          Model.class,
          AgentResilienceAutoConfiguration.class,
          AgentResilienceHttpAutoConfiguration.class);
      new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
    }
    hints = generation.getRuntimeHints();
  }

  @Test
  void coverEveryResourceOfOurs() throws IOException {
    Path root = Path.of("src/main/resources");

    assertThat(filesUnder(root.resolve("dev")))
        .map(file -> root.relativize(file).toString().replace('\\', '/'))
        .isNotEmpty()
        .allMatch(name -> resource().forResource(name).test(hints));
  }

  @Test
  void coverWhatIsStoredOrServedAsJsonWithAllThatItHolds() {
    Set<Class<?>> data = new HashSet<>();
    for (JavaClass type : LIBRARY) {
      if (type.isAssignableTo(OperationResponseBody.class)) {
        collect(ResolvableType.forClass(type.reflect()), data);
      }
      if (type.getMethodCallsFromSelf().stream()
          .anyMatch(
              call ->
                  call.getTargetOwner()
                      .getSimpleName()
                      .matches("JsonMapper|StoredJson|RecordKind"))) {
        type.getReferencedClassObjects().stream()
            .map(literal -> literal.getValue().reflect())
            .filter(literal -> literal.isRecord() || literal.getSimpleName().endsWith("Record"))
            .forEach(literal -> collect(ResolvableType.forClass(literal), data));
      }
    }

    assertThat(data)
        .map(Class::getSimpleName)
        .contains("EffectRecord", "PendingDelivery", "Overview");
    assertThat(data).filteredOn(type -> !isOpen(type)).isEmpty();
  }

  @Test
  void coverEveryFieldAndClassThatTheCodeNames() throws Exception {
    assertThat(
            inSources(
                "(?:PrivateFields\\.\\w+\\(\\s*\\w+,\\s*|FieldAccessor\\(\\w+\\)\\s*\\.\\w+\\()\"(\\w+)\""))
        .isNotEmpty()
        .isSubsetOf(LibraryHints.FIELDS.stream().map(field -> field.split("#", 2)[1]).toList());
    assertThat(inSources("(?:isPresent\\(|\\bis\\(\\w+,)\\s*\"([\\w.$]+)\""))
        .isNotEmpty()
        .isSubsetOf(LibraryHints.NAMED);
    for (String field : LibraryHints.FIELDS) {
      String[] parts = field.split("#", 2);
      assertThat(reflection().onFieldAccess(Class.forName(parts[0]).getDeclaredField(parts[1])))
          .accepts(hints);
    }
    assertThat(LibraryHints.NAMED).allMatch(name -> ClassUtils.isPresent(name, null));
    assertThat(proxies().forInterfaces(RestClient.Builder.class)).accepts(hints);
    assertThat(proxies().forInterfaces(WebClient.Builder.class)).accepts(hints);
  }

  @Test
  void coverTheApplicationsMethodsAndSettings() {
    assertThat(List.of("place", "queue", "find", "work"))
        .allMatch(name -> reflection().onMethodInvocation(Shop.class, name).test(hints));
    assertThat(reflection().onType(IllformedLocaleException.class)).accepts(hints);
  }

  @Test
  void coverDataThatNoGetterLeadsTo() throws Exception {
    // Apart, because the library's own hints take in every record under its package.
    RuntimeHints alone = new RuntimeHints();
    new DataHints(alone).register(ResolvableType.forClass(Order.class));

    assertThat(List.of(Order.class, Customer.class, Party.class, Address.class, Card.class))
        .allMatch(
            type ->
                reflection()
                    .onType(type)
                    .withMemberCategory(MemberCategory.ACCESS_DECLARED_FIELDS)
                    .test(alone));
    assertThat(reflection().onMethodInvocation(String.class, "trim")).accepts(alone);
    assertThat(reflection().onFieldAccess(Party.class.getDeclaredField("hidden"))).accepts(hints);
  }

  private static boolean isOpen(Class<?> type) {
    return reflection()
        .onType(type)
        .withMemberCategories(
            MemberCategory.ACCESS_DECLARED_FIELDS, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS)
        .test(hints);
  }

  private static void collect(ResolvableType declared, Set<Class<?>> found) {
    Class<?> type = declared.toClass();
    if (!type.getName().startsWith("dev.agentresilience.")) {
      Stream.of(declared.getGenerics()).forEach(generic -> collect(generic, found));
    } else if (type.isInterface()) {
      LIBRARY
          .get(type)
          .getAllSubclasses()
          .forEach(subtype -> collect(ResolvableType.forClass(subtype.reflect()), found));
    } else if (found.add(type)) {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          collect(ResolvableType.forField(field), found);
        }
      }
    }
  }

  private static List<String> inSources(String regex) throws IOException {
    List<String> found = new ArrayList<>();
    for (Path file : filesUnder(Path.of("src/main/java"))) {
      Pattern.compile(regex)
          .matcher(Files.readString(file))
          .results()
          .forEach(match -> found.add(match.group(1)));
    }
    return found;
  }

  private static List<Path> filesUnder(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
