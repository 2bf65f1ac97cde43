package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import dev.agentresilience.ResultClassifier;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Asks the application's {@link ResultClassifier} beans. */
public final class ResultClassifiers {
  private final Supplier<List<ResultClassifier>> beans;

  public ResultClassifiers(Supplier<List<ResultClassifier>> beans) {
    this.beans = beans;
  }

  /** The first answer, or null. It is on every call's path, so it makes no iterator. */
  public @Nullable Verdict verdictOn(Object result) {
    List<ResultClassifier> classifiers = beans.get();
    for (int index = 0; index < classifiers.size(); index++) {
      ResultClassifier classifier = classifiers.get(index);
      try {
        Failure failure = classifier.classify(result);
        if (failure != null) {
          return Verdicts.of(failure, result);
        }
      } catch (Throwable broken) {
        // The result may be an error or a success, and a later classifier cannot overrule this one.
        FailureRules.warn(
            "A result counts as failed because the ResultClassifier %s threw"
                .formatted(classifier.getClass().getName()),
            broken);
        return Verdict.permanent("a ResultClassifier that threw");
      }
    }
    return null;
  }
}
