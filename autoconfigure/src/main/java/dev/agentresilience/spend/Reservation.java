package dev.agentresilience.spend;

import java.math.BigDecimal;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The money that one attempt has reserved. Only its first settlement counts, and none waits. */
public final class Reservation {

  private final Charge charge;
  private final Function<BilledTokens, Charge> pricing;
  private final BiConsumer<@Nullable String, BigDecimal> settlement;
  private final AtomicBoolean isSettled = new AtomicBoolean();

  /** An amount, and the model whose price gave it, if any. */
  record Charge(@Nullable String model, BigDecimal amount) {}

  Reservation(
      Charge charge,
      Function<BilledTokens, Charge> pricing,
      BiConsumer<@Nullable String, BigDecimal> settlement) {
    this.charge = charge;
    this.pricing = pricing;
    this.settlement = settlement;
  }

  /** False if it was settled before. */
  public boolean settle(BigDecimal cost) {
    return settle(new Charge(charge.model, cost));
  }

  public void settle(BilledTokens used) {
    settle(pricing.apply(used));
  }

  /** For an attempt whose usage is unknown. */
  public void chargeInFull() {
    settle(charge);
  }

  private boolean settle(Charge real) {
    boolean isFirst = isSettled.compareAndSet(false, true);
    if (isFirst) {
      settlement.accept(real.model, real.amount);
    }
    return isFirst;
  }
}
