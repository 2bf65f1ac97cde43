package dev.agentresilience.call;

import dev.agentresilience.spend.Reservation;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * Settles an attempt that has reported no usage. That takes both its verdict and the end of its
 * body, since a body that outlives its call, as a hedge's loser does, may still report some.
 */
final class AttemptCost {

  final Reservation reservation;
  final boolean isOfModel;

  private boolean hasEnded;
  private @Nullable Boolean wasRefused;

  AttemptCost(Reservation reservation, boolean isOfModel) {
    this.reservation = reservation;
    this.isOfModel = isOfModel;
  }

  void release() {
    reservation.settle(BigDecimal.ZERO);
  }

  void bodyEnded(boolean hadBegun) {
    if (!hadBegun || !isOfModel) {
      release();
    }
    synchronized (this) {
      hasEnded = true;
    }
    settleIfKnown();
  }

  void concluded(boolean refused) {
    synchronized (this) {
      wasRefused = refused;
    }
    settleIfKnown();
  }

  private void settleIfKnown() {
    Boolean refused;
    synchronized (this) {
      refused = hasEnded ? wasRefused : null;
    }
    if (Boolean.TRUE.equals(refused)) {
      release();
    } else if (refused != null) {
      reservation.chargeInFull();
    }
  }
}
