package dev.agentresilience.approval;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;

/**
 * The rejection of a call that a person has denied with a note, which may quote arguments and so is
 * not in the message.
 */
public final class DeniedWithNoteException extends CallRejectedException {
  private static final long serialVersionUID = 1L;

  private final String note;

  public DeniedWithNoteException(CallRejectedException denied, String note) {
    super(RejectionReason.DENIED, String.valueOf(denied.getMessage()));
    this.note = note;
  }

  public String note() {
    return note;
  }
}
