package dev.agentresilience.test;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.test.context.SpringBootTestContextBootstrapper;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Gives the context of an {@link AgentToolTest} its properties and its listed beans. */
final class SliceBootstrapper extends SpringBootTestContextBootstrapper {

  static AgentToolTest annotationOf(Class<?> testClass) {
    return requireNonNull(
        TestContextAnnotationUtils.findMergedAnnotation(testClass, AgentToolTest.class));
  }

  /** Of two with one key the later wins. */
  @Override
  protected String[] getProperties(Class<?> testClass) {
    return Stream.concat(
            AgentTestCustomizerFactory.SETTINGS.entrySet().stream().map(Object::toString),
            Stream.of(annotationOf(testClass).properties()))
        .toArray(String[]::new);
  }

  @Override
  protected List<ContextCustomizerFactory> getContextCustomizerFactories() {
    ContextCustomizerFactory slice =
        (testClass, attributes) -> new SliceCustomizer(List.of(annotationOf(testClass).value()));
    return Stream.concat(super.getContextCustomizerFactories().stream(), Stream.of(slice)).toList();
  }
}
