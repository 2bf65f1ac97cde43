package dev.agentresilience.actuate;

import org.jspecify.annotations.Nullable;

/**
 * What an action is carried out on.
 *
 * @param id of a run, a request or an outcome, or the name of a domain or a task
 * @param scope its tenant; empty for task runs of none, and null where it has no bearing
 * @param tool of a request or an outcome, as is the run
 */
record Subject(String id, @Nullable String scope, @Nullable String tool, @Nullable String run) {
  private static final int LONGEST = 1_024;

  Subject {
    // It is recorded before anything else has looked at it.
    if (id.length() > LONGEST) {
      throw new IllegalArgumentException("An id or a name has at most 1,024 characters");
    }
  }

  static Subject named(String id) {
    return new Subject(id, null, null, null);
  }
}
