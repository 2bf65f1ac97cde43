package dev.agentresilience.approval;

/** The JSON that a person has approved, with which a model's call is to be made instead. */
public record ApprovedInput(String approvalId, String json) {

  /** Leaves out the arguments. */
  @Override
  public String toString() {
    return "the input of approval " + approvalId;
  }
}
