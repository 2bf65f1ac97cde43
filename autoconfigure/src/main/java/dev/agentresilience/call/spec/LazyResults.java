package dev.agentresilience.call.spec;

import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/** Recognises results that come before their work is done, and so would pass for a success. */
public final class LazyResults {
  /** By name, because Spring's web module is optional. */
  private static final Set<String> DEFERRED =
      Set.of(
          Callable.class.getName(),
          Runnable.class.getName(),
          Supplier.class.getName(),
          "org.springframework.web.context.request.async.DeferredResult",
          "org.springframework.web.context.request.async.WebAsyncTask",
          "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

  private LazyResults() {}

  /** Whether it is a future or a publisher of any library. */
  public static boolean isAsynchronous(Class<?> type) {
    return Future.class.isAssignableFrom(type)
        || CompletionStage.class.isAssignableFrom(type)
        || Flow.Publisher.class.isAssignableFrom(type)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
  }

  /** Whether it is asynchronous, or code that someone has yet to run. */
  public static boolean isLazy(Class<?> type) {
    return isAsynchronous(type)
        || DEFERRED.contains(type.getName())
        || ClassUtils.isLambdaClass(type);
  }
}
