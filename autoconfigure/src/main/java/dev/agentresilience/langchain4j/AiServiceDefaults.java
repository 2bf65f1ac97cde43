package dev.agentresilience.langchain4j;

import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.tool.ToolArgumentsErrorHandler;
import dev.langchain4j.service.tool.ToolExecutionErrorHandler;
import dev.langchain4j.service.tool.ToolService;
import dev.langchain4j.spi.services.AiServiceContextFactory;

/**
 * Makes {@link ToolErrorLines} the default of every AI service. LangChain4j finds it with its
 * service loader. A handler that the application sets on a service still wins.
 */
public final class AiServiceDefaults implements AiServiceContextFactory {

  @Override
  public AiServiceContext create(Class<?> service) {
    return new Context(service);
  }

  private static final class Context extends AiServiceContext {
    Context(Class<?> service) {
      super(service);
      toolService = new Tools();
    }
  }

  /** It looks at each use, since a service may be built before the application has started. */
  private static final class Tools extends ToolService {
    @Override
    public ToolExecutionErrorHandler executionErrorHandler() {
      return linesOr(super.executionErrorHandler());
    }

    @Override
    public ToolExecutionErrorHandler asyncExecutionErrorHandler() {
      return linesOr(super.asyncExecutionErrorHandler());
    }

    @Override
    public ToolArgumentsErrorHandler argumentsErrorHandler() {
      return argumentLinesOr(super.argumentsErrorHandler());
    }

    @Override
    public ToolArgumentsErrorHandler asyncArgumentsErrorHandler() {
      return argumentLinesOr(super.asyncArgumentsErrorHandler());
    }

    /** LangChain4j would otherwise warn that exceptions' messages reach the model. */
    @Override
    public boolean hasExplicitExecutionErrorHandler() {
      return super.hasExplicitExecutionErrorHandler() || ToolErrorLines.current() != null;
    }

    @Override
    public boolean hasExplicitArgumentsErrorHandler() {
      return super.hasExplicitArgumentsErrorHandler() || ToolErrorLines.current() != null;
    }

    private ToolExecutionErrorHandler linesOr(ToolExecutionErrorHandler given) {
      ToolErrorLines lines = ToolErrorLines.current();
      return lines == null || super.hasExplicitExecutionErrorHandler() ? given : lines::toolFailed;
    }

    private ToolArgumentsErrorHandler argumentLinesOr(ToolArgumentsErrorHandler given) {
      ToolErrorLines lines = ToolErrorLines.current();
      return lines == null || super.hasExplicitArgumentsErrorHandler()
          ? given
          : lines::argumentsFailed;
    }
  }
}
