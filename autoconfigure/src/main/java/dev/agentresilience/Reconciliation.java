package dev.agentresilience;

import org.jspecify.annotations.Nullable;

/** What a reconcile method found out about an effect whose outcome was unknown. */
public final class Reconciliation<T extends @Nullable Object> {

  /** The three answers. */
  public enum Status {
    APPLIED,
    NOT_APPLIED,
    UNKNOWN
  }

  private final Status status;
  private final @Nullable T result;

  private Reconciliation(Status status, @Nullable T result) {
    this.status = status;
    this.result = result;
  }

  /** The effect happened, with this result. It is believed at once. */
  public static <T extends @Nullable Object> Reconciliation<T> applied(T result) {
    return new Reconciliation<>(Status.APPLIED, result);
  }

  /** The effect did not happen. It is believed only once {@code idempotency.settle} has passed. */
  public static <T extends @Nullable Object> Reconciliation<T> notApplied() {
    return new Reconciliation<>(Status.NOT_APPLIED, null);
  }

  /** It could not tell. */
  public static <T extends @Nullable Object> Reconciliation<T> unknown() {
    return new Reconciliation<>(Status.UNKNOWN, null);
  }

  public Status status() {
    return status;
  }

  /** The result of an applied effect; otherwise null. */
  public @Nullable T result() {
    return result;
  }

  @Override
  public String toString() {
    return status.name();
  }
}
