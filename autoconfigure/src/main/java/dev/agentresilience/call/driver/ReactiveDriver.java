package dev.agentresilience.call.driver;

import dev.agentresilience.call.AsyncAttempt;
import dev.agentresilience.call.AsyncContext;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.CapturedContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import io.micrometer.observation.Observation;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Makes each subscription to a {@code Mono} or a {@code Flux} one call. */
public final class ReactiveDriver {
  private final CallPlan plan;
  private final Invocation invocation;
  private final PropagatedContext assembledIn;

  private ReactiveDriver(CallPlan plan, Invocation invocation) {
    this.plan = plan;
    this.invocation = invocation;
    assembledIn = plan.contexts().propagate();
  }

  public static Object publisher(CallPlan plan, Invocation invocation) {
    ReactiveDriver driver = new ReactiveDriver(plan, invocation);
    return plan.spec().style() == ReturnStyle.MONO
        ? Mono.create(driver::one)
        : Flux.create(driver::many);
  }

  private void one(MonoSink<Object> sink) {
    ContextView context = sink.contextView();
    Call call =
        call(
            context,
            (publisher, attempt) -> {
              AttemptSubscriber subscriber =
                  new AttemptSubscriber(attempt, contextWithin(context, attempt));
              attempt.stopBy(subscriber::cancel);
              ((Publisher<?>) publisher).subscribe(subscriber);
            });
    AsyncDriver driver =
        new AsyncDriver(
            call,
            call,
            () -> {
              Throwable failure = call.failure();
              if (call.isAbandoned()) {
                call.discard(call.value());
              } else if (failure != null) {
                sink.error(failure);
              } else {
                sink.success(call.value());
              }
            });
    sink.onCancel(driver::cancel);
    driver.resume(() -> call.begin(isInTransaction(context)));
  }

  private void many(FluxSink<Object> sink) {
    ContextView context = sink.contextView();
    StreamRelay relay = new StreamRelay(sink);
    Call call =
        call(
            context,
            (publisher, attempt) ->
                relay.subscribe(
                    (Publisher<?>) publisher, attempt, contextWithin(context, attempt)));
    AsyncDriver driver =
        new AsyncDriver(
            call,
            call,
            () -> {
              Throwable failure = call.failure();
              if (failure == null) {
                sink.complete();
              } else if (!call.isAbandoned()) {
                sink.error(failure);
              }
            });
    sink.onRequest(relay::request).onCancel(driver::cancel);
    driver.resume(() -> call.begin(isInTransaction(context)));
  }

  private Call call(ContextView context, AsyncContext.Publishers publishers) {
    PropagatedContext caller = callerOf(context);
    return new Call(
        plan,
        invocation,
        caller,
        new AsyncContext(CapturedContext.capture(caller, context), publishers));
  }

  /**
   * The subscriber's context is the nearer one, from the Reactor context or else from its thread.
   * The context of the method's caller fills in what that lacks, and wins within the same attempt,
   * where it may have opened a run or switched tenants.
   */
  private PropagatedContext callerOf(ContextView context) {
    CallerContexts contexts = plan.contexts();
    PropagatedContext carried = PropagatedContext.in(key -> context.getOrDefault(key, null));
    PropagatedContext subscribedIn =
        carried != null && carried.contexts() == contexts ? carried : contexts.propagate();
    boolean sameAttempt =
        assembledIn.attempt() != null && assembledIn.attempt() == subscribedIn.attempt();
    PropagatedContext first = sameAttempt ? assembledIn : subscribedIn;
    PropagatedContext second = sameAttempt ? subscribedIn : assembledIn;
    // A subscriber's thread outside any run or attempt may be a pool's, with a default tenant.
    boolean bare = first.run() == null && first.attempt() == null;
    return new PropagatedContext(
            contexts,
            first.run() != null ? first.run() : second.run(),
            first.attempt() != null ? first.attempt() : second.attempt(),
            first.tenant() == null || (bare && second.tenant() != null)
                ? second.tenant()
                : first.tenant(),
            null)
        .with(first.listener() != null ? first.listener() : second.listener())
        .at(first.place() != null ? first.place() : second.place());
  }

  private boolean isInTransaction(ContextView context) {
    ToolSpec.CallersTransaction transaction = plan.spec().transaction();
    return transaction != null && context.hasKey(transaction.reactorContextKey());
  }

  private static Context contextWithin(ContextView subscribers, AsyncAttempt attempt) {
    Context context = Context.of(subscribers).putAllMap(attempt.context().asReactorContext());
    Observation observation = attempt.observation();
    return observation == null
        ? context
        : context.put(ObservationThreadLocalAccessor.KEY, observation);
  }
}
