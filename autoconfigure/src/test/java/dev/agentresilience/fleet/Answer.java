package dev.agentresilience.fleet;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** How a request to a worker ended. */
record Answer(Kind kind, String text) {
  static final Answer SILENCE = new Answer(Kind.SILENCE, "");

  enum Kind {
    RESULT,
    UNKNOWN,
    REJECTED,
    FAILED,
    /** The worker died, or the caller stopped waiting for it. */
    SILENCE
  }

  static Answer result(String text) {
    return new Answer(Kind.RESULT, text);
  }

  static Answer of(Callable<String> work) {
    try {
      return result(work.call());
    } catch (OutcomeUnknownException unknown) {
      return new Answer(Kind.UNKNOWN, "");
    } catch (CallRejectedException rejected) {
      return new Answer(Kind.REJECTED, rejected.reason() + ": " + rejected.getMessage());
    } catch (Exception | LinkageError failure) {
      String text = failure + ", suppressed: " + Arrays.toString(failure.getSuppressed());
      return new Answer(Kind.FAILED, text.replace('\n', ' '));
    }
  }

  String orThrow() {
    if (kind != Kind.RESULT) {
      throw new IllegalStateException("The worker answered " + this);
    }
    return text;
  }
}
