package dev.agentresilience.failure;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.BeanUtils;

/** A name that is wrong reads as a missing value, so only a test can tell. */
class ClientTableTest {

  @Test
  void everyClassAndAccessorExists() throws ClassNotFoundException {
    for (ClientRow row : ClientTable.rows()) {
      assertThat(row.accessorsOf(Class.forName(row.type())))
          .as(row.type())
          .noneMatch(methods -> methods.isEmpty());
    }
  }

  @Test
  void aNativeImageCanCallThem() throws ClassNotFoundException {
    RuntimeHints hints = new RuntimeHints();
    Class<?> registrar = Class.forName("dev.agentresilience.autoconfigure.aot.LibraryHints");
    BeanUtils.instantiateClass(registrar, RuntimeHintsRegistrar.class)
        .registerHints(hints, getClass().getClassLoader());

    assertThat(ClientTable.accessors(getClass().getClassLoader()))
        .allMatch(
            accessor ->
                RuntimeHintsPredicates.reflection().onMethodInvocation(accessor).test(hints))
        .extracting(Method::getName)
        .contains("numAttempts", "toMultimap", "numRetries", "isOk");
  }
}
