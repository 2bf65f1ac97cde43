package dev.agentresilience.model;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.FailureRules;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The forms in which one model is sent one request, each with fewer of the request's options. Those
 * were chosen for the first model, and no list says what another takes.
 */
public final class RequestForms<T> {
  private static final Log log = LogFactory.getLog(RequestForms.class);

  private final ChainMember member;
  private final FailureRules rules;
  private final Function<T, Object> optionsOf;
  private final Deque<T> left;
  private final List<Object> refused = new ArrayList<>();

  RequestForms(
      ChainMember member, FailureRules rules, List<T> forms, Function<T, Object> optionsOf) {
    this.member = member;
    this.rules = rules;
    this.optionsOf = optionsOf;
    left = new ArrayDeque<>(forms);
    while (left.size() > 1 && member.refusesOptions(optionsOf.apply(current()))) {
      left.removeFirst();
    }
  }

  public T current() {
    return left.getFirst();
  }

  /** Takes the failure of the current form, and says whether the next is to be sent. */
  public boolean goesOnAfter(Throwable failure) {
    int status = rules.statusIn(failure);
    // Some say with a 400 that they are throttled or out of credit.
    if ((status != 400 && status != 422)
        || rules.ofThrown(failure, List.of()).kind() != Failure.Kind.PERMANENT
        || ModelFaults.hasFiltered(failure)) {
      return false;
    }
    if (left.size() > 1 && ModelFaults.in(failure, status) == ModelFaults.Fault.OPTION) {
      refused.add(optionsOf.apply(current()));
    }
    return advance("HTTP " + status);
  }

  /** Goes on to the next form, if there is one. */
  public boolean advance(String cause) {
    if (left.size() == 1) {
      return false;
    }
    left.removeFirst();
    log.info(
        "Asking model %s again with fewer of the request's options: cause=\"%s\""
            .formatted(member.entry.name(), cause));
    return true;
  }

  /** Only an answer to the same messages shows that the options were what the model refused. */
  public void answered() {
    refused.forEach(member::refusedOptions);
  }
}
