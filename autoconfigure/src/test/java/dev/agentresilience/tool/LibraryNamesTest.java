package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.util.ClassUtils;

/** The optional libraries' types are named in text, which no compiler checks. */
class LibraryNamesTest {
  @Test
  void everyFrameworkParameterExists() {
    assertThat(ToolParameters.FRAMEWORK_TYPES).allMatch(name -> ClassUtils.isPresent(name, null));
  }

  @Test
  void everyToolAnnotationExistsAndHasAName() {
    assertThat(ToolMethods.OFFERED_TO_MODELS)
        .allMatch(name -> ClassUtils.hasMethod(ClassUtils.resolveClassName(name, null), "name"));
  }
}
