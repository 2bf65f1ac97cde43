package dev.agentresilience.call.http;

import dev.agentresilience.Effect;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.context.CallerContext;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.failure.ErrorResponse;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** An HTTP adapter's handle on the attempt in progress, through which it reports each request. */
public final class HttpRequestTracker {
  private static final Set<String> SAFE_METHODS =
      Set.of("GET", "HEAD", "OPTIONS", "TRACE", "QUERY");

  private final Attempt attempt;
  private final CallPlan plan;

  private HttpRequestTracker(Attempt attempt) {
    this.attempt = attempt;
    plan = attempt.call().plan();
  }

  /** The attempt that this thread works for, or null outside one. */
  public static @Nullable HttpRequestTracker current() {
    return of(CallerContext.onThisThread());
  }

  /**
   * The attempt that a Reactor context carries, also as a tracker under that class, or else this
   * thread's.
   *
   * @param context looks a key up, as in {@code key -> view.getOrDefault(key, null)}; Reactor's own
   *     type would keep this class from being inspected where Reactor is absent
   */
  public static @Nullable HttpRequestTracker current(Function<Object, @Nullable Object> context) {
    PropagatedContext carried = PropagatedContext.in(context);
    if (carried != null) {
      return of(carried);
    }
    // A subscription that outlives the attempt that made it is no longer bound by that attempt.
    return context.apply(HttpRequestTracker.class) instanceof HttpRequestTracker subscribedIn
            && !subscribedIn.attempt.endedInTime()
        ? subscribedIn
        : current();
  }

  private static @Nullable HttpRequestTracker of(@Nullable CallerContext context) {
    Attempt attempt = Attempt.in(context);
    return attempt == null ? null : new HttpRequestTracker(attempt);
  }

  /** The time until the attempt must end; never negative. */
  public Duration remaining() {
    return attempt.asToolCall().remaining();
  }

  /**
   * Announces a request that is about to leave. The adapter must then report how it ended.
   *
   * @throws ToolTimeoutException if the attempt's time is over, and the request must not leave
   */
  public Request begin(String method, URI uri) {
    if (attempt.isOverdue()) {
      throw new ToolTimeoutException(
          "Tool %s has timed out, so its request was not sent".formatted(plan.spec().name()), null);
    }
    return new Request(method, uri);
  }

  /**
   * Warns, once a domain, of retries that can be neither turned off nor counted.
   *
   * @param remedy the start of a sentence that says how to turn them off
   */
  public void warnOfUnseenRetries(String layer, String remedy) {
    HttpRetryWarnings.unseenRetries(plan, layer, remedy);
  }

  /** One request, with the redirects and resends that its client makes of it. */
  public final class Request {
    private final String method;
    private final URI uri;
    private final CRC32C body = new CRC32C();
    private int sends;
    private boolean distrusted;
    private boolean carriesKey;
    private boolean accepted;
    private boolean ended;
    private boolean released;
    private @Nullable Future<?> timer;

    private Request(String method, URI uri) {
      this.method = method;
      this.uri = uri;
      // Counted before it leaves: another request of the attempt may be refused in the meantime.
      addWrites(1);
    }

    public boolean isWrite() {
      return !SAFE_METHODS.contains(method.toUpperCase(Locale.ROOT));
    }

    /**
     * Sets the domain's idempotency header on a write of a {@code KEYED} tool that lacks it. Every
     * write gets the same key: one that was numbered would change when a retry skips an earlier
     * write, such as a login, and the effect would be repeated.
     *
     * @throws IllegalStateException if the server would take it for a repeat of another write
     */
    public void addIdempotencyKey(
        Predicate<String> hasHeader, BiConsumer<String, String> setHeader) {
      String header = plan.domain().definition().effects().header();
      if (header != null
          && isWrite()
          && attempt.hasEffect()
          && plan.spec().effect() == Effect.KEYED
          && !hasHeader.test(header)) {
        if (!attempt.activity().sent().takeKey(method, uri)) {
          end(0, false);
          throw new IllegalStateException(
              "Tool %s did not send its second write to %s: it would carry the same %s, and the server could take it for a repeat of the first. Give each write a tool of its own, or set the header on each request."
                  .formatted(plan.spec().name(), uri.getHost(), header));
        }
        setHeader.accept(header, attempt.asToolCall().idempotencyKey());
        synchronized (this) {
          carriesKey = true;
        }
      }
    }

    /** The client has had a connection for it this often, redirects and resends included. */
    public synchronized void sentAtLeast(int times) {
      sends = Math.max(sends, times);
    }

    /** The client may resend it unseen, so a refusal says nothing of the first time. */
    public synchronized void distrustRefusal() {
      distrusted = true;
    }

    /** Takes in a part of the body, which tells requests to one address apart. */
    public synchronized void bodyPart(ByteBuffer part) {
      body.update(part);
    }

    /**
     * Runs this at the attempt's deadline, unless the request has been released or the attempt has
     * ended in time: a response that a tool returns is its caller's to read.
     */
    public synchronized void abortAtDeadline(Runnable abort) {
      if (released || attempt.endedInTime()) {
        return;
      }
      timer =
          plan.time()
              .schedule(
                  remaining().toNanos(),
                  () -> {
                    if (remaining().isZero() && !attempt.endedInTime()) {
                      plan.threads().resume(abort);
                    } else {
                      // A stream's deadline moves on with each element.
                      abortAtDeadline(abort);
                    }
                  });
    }

    /** Nothing is left to abort. */
    public synchronized void release() {
      released = true;
      if (timer != null) {
        timer.cancel(false);
      }
    }

    /**
     * The response's head has arrived.
     *
     * @param header looks a header up by name, in any case
     */
    public void answered(int status, Function<String, @Nullable String> header) {
      boolean refused = ErrorResponse.isRefusal(status);
      synchronized (this) {
        accepted = status < 400;
      }
      sentAtLeast(1);
      end(refused ? 1 : -1, status >= 500 || status == 408 || status == 429);
      // A fallback stands in for the domain's service, so its limits are another service's.
      if (attempt.target().role() != AttemptTarget.Role.FALLBACK) {
        plan.domain().quota().observe(header);
      }
    }

    /** No response came. */
    public void failed(Throwable failure) {
      boolean neverConnected = plan.classifier().neverConnected(failure);
      sentAtLeast(neverConnected ? 0 : 1);
      end(neverConnected ? 0 : -1, true);
      release();
    }

    /** Nobody waits for the response any more. */
    public void cancelled() {
      sentAtLeast(1);
      end(-1, true);
      release();
    }

    /**
     * Counts the request, once.
     *
     * @param harmlessSends the sends that are proven to have changed nothing; any more came before
     *     a redirect or a resend
     */
    private synchronized void end(int harmlessSends, boolean failed) {
      if (ended) {
        return;
      }
      ended = true;
      boolean harmless = sends <= harmlessSends && !distrusted;
      if (harmless) {
        addWrites(-1);
      }
      if (carriesKey && !accepted) {
        attempt.activity().sent().failedWithKey(method, uri, harmless);
      }
      if (sends > 0) {
        plan.meters().count("agent.wire.requests", "HTTP requests that left in an attempt", sends);
        compareWithEarlier(failed);
      }
    }

    private void compareWithEarlier(boolean failed) {
      long fingerprint = ((long) (method + ' ' + uri).hashCode() << Integer.SIZE) | body.getValue();
      int earlierFailures = attempt.activity().sent().ended(fingerprint, failed);
      if (earlierFailures > 0) {
        plan.meters()
            .count(
                "agent.wire.resends",
                "HTTP requests that repeated a failed one of the same attempt",
                1);
        HttpRetryWarnings.sentAgain(plan, method, uri, earlierFailures + 1);
      }
    }

    /** What a nested call writes, the attempts around it have written too. */
    private void addWrites(int change) {
      if (isWrite()) {
        for (Attempt each = attempt; each != null; each = each.call().parent()) {
          each.activity().addWrites(change);
        }
      }
    }
  }
}
