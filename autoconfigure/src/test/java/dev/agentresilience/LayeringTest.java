package dev.agentresilience;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.agentresilience.context.DaemonThreads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Timer;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.util.CustomizableThreadCreator;

class LayeringTest {

  private static final String ROOT = "dev.agentresilience";

  /**
   * A package may use only the rows below its own. A sub-package that has no row is part of its
   * parent.
   */
  private static final List<List<String>> ROWS =
      List.of(
          List.of(".autoconfigure", ".test"),
          List.of(".actuate", ".springai", ".langchain4j", ".http"),
          List.of(".settings"),
          List.of(".envelope"),
          List.of(".task"),
          List.of(".agent"),
          List.of(".tool", ".model"),
          List.of(".engine"),
          List.of(".call"),
          List.of(".spend", ".scope"),
          List.of(".effect", ".approval", ".domain", ".quota", ".run", ".alert", ".failure"),
          List.of(".journal"),
          List.of(".store", ".value"),
          List.of(""),
          List.of(".time", ".turn"),
          List.of(".context", ".settings.annotation"));

  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("/test-classes/"))
          .importPackages(ROOT);

  private static String withSubPackages(String name) {
    return name.isEmpty() ? ROOT : ROOT + name + "..";
  }

  @Test
  void noPackageIsInACycleWithItsParentOrAnotherSubPackage() {
    slices().matching("dev.(**)").should().beFreeOfCycles().check(LIBRARY);
  }

  /** The classes for which this is the longest name in the rows that they are under. */
  private static DescribedPredicate<JavaClass> belongTo(List<String> names) {
    return describe(
        "belong to " + names,
        type -> names.stream().anyMatch(name -> name.equals(nameInRows(type))));
  }

  private static @Nullable String nameInRows(JavaClass type) {
    String own = type.getPackageName() + ".";
    return ROWS.stream()
        .flatMap(List::stream)
        .filter(name -> name.isEmpty() ? own.equals(ROOT + ".") : own.startsWith(ROOT + name + "."))
        .max(Comparator.comparingInt(String::length))
        .orElse(null);
  }

  @Test
  void dependenciesPointDown() {
    List<String> sameOrAbove = new ArrayList<>();
    for (List<String> row : ROWS) {
      sameOrAbove.addAll(row);
      for (String name : row) {
        noClasses()
            .that(belongTo(List.of(name)))
            .should()
            .dependOnClassesThat(
                belongTo(sameOrAbove.stream().filter(other -> !other.equals(name)).toList()))
            .check(LIBRARY);
      }
    }
  }

  @Test
  void everyPackageHasARow() {
    assertThat(LIBRARY).filteredOn(type -> nameInRows(type) == null).isEmpty();
  }

  /** Any other thread would keep the inheritable tenant or user of the call that starts it. */
  @Test
  void everyThreadComesFromCleanThreads() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(DaemonThreads.class)
        .should()
        .callConstructorWhere(
            describe(
                "a thread, or a pool with no thread factory",
                call ->
                    call.getTargetOwner().isAssignableTo(Thread.class)
                        || call.getTargetOwner().isAssignableTo(CustomizableThreadCreator.class)
                        || (call.getTargetOwner().isAssignableTo(ThreadPoolExecutor.class)
                            && call.getTarget().getRawParameterTypes().stream()
                                .noneMatch(type -> type.isEquivalentTo(ThreadFactory.class)))))
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Executors.class, Timer.class)
        .check(LIBRARY);
  }

  @ParameterizedTest
  @CsvSource({
    "org.springframework.boot.actuate.., actuate",
    "org.springframework.boot.health.., actuate",
    "org.springframework.ai.., springai test.script",
    "com.anthropic.., springai",
    "com.openai.., springai",
    "okhttp3.., springai",
    "dev.langchain4j.., langchain4j test.script",
    "org.springframework.web.., http springai.provider",
    "org.springframework.http.., http springai.provider",
    "org.springframework.data.redis.., store",
    "io.lettuce.., store",
    "org.springframework.data.domain.., value",
    "com.fasterxml.jackson.databind.., value",
    "com.stripe.., value",
    "software.amazon.., value springai.provider",
    "org.springframework.test.., test",
    "org.springframework.boot.test.., test",
    "org.junit.., test",
    "org.springframework.mail.., alert failure.protocol",
    "org.springframework.jdbc.., store"
  })
  void onlyItsAdapterUsesAnOptionalLibrary(String library, String adapters) {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            Stream.of((adapters + " autoconfigure").split(" ", -1))
                .map(name -> withSubPackages("." + name))
                .toArray(String[]::new))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(LIBRARY);
  }
}
