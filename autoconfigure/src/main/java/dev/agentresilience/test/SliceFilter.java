package dev.agentresilience.test;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.ResultClassifier;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.TypeExcludeFilter;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.filter.AbstractTypeHierarchyTraversingFilter;
import org.springframework.core.type.filter.AssignableTypeFilter;
import org.springframework.core.type.filter.TypeFilter;

/** Keeps out of the component scan whatever is no tool and does not change how one is guarded. */
final class SliceFilter extends TypeExcludeFilter {
  private static final List<TypeFilter> EXTENSIONS =
      List.of(
          new AssignableTypeFilter(FailureClassifier.class),
          new AssignableTypeFilter(ResultClassifier.class),
          new AssignableTypeFilter(AgentScope.class));
  private static final TypeFilter TOOLS = new HasTools();

  private final boolean scansTools;

  SliceFilter(Class<?> testClass) {
    scansTools = SliceBootstrapper.annotationOf(testClass).value().length == 0;
  }

  @Override
  public boolean match(MetadataReader type, MetadataReaderFactory readers) throws IOException {
    for (TypeFilter extension : EXTENSIONS) {
      if (extension.match(type, readers)) {
        return false;
      }
    }
    return !(scansTools && TOOLS.match(type, readers));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SliceFilter filter && filter.scansTools == scansTools;
  }

  @Override
  public int hashCode() {
    return Boolean.hashCode(scansTools);
  }

  private static final class HasTools extends AbstractTypeHierarchyTraversingFilter {
    HasTools() {
      super(true, true);
    }

    @Override
    protected boolean matchSelf(MetadataReader type) {
      return type.getAnnotationMetadata().hasAnnotatedMethods(AgentTool.class.getName());
    }
  }
}
