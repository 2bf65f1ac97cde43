package dev.agentresilience.failure;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.Failure;
import dev.agentresilience.Failure.Kind;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Classifies what an attempt threw or returned. It reads a cause chain from the outside in. */
public final class FailureRules {

  private static final Log log = LogFactory.getLog(FailureRules.class);
  private static final int MAX_COMPOSITES = 256;

  private final Iterable<FailureClassifier> classifiers;
  private final List<ExceptionReader> exceptionReaders;
  private final List<ResponseReader> responseReaders;

  /**
   * The index of a class's reader, or -1. Every successful call asks, and a failing {@code
   * instanceof} on an interface costs several times this. An index, unlike the reader, does not
   * keep our class loader alive from a JDK class.
   */
  private final ClassValue<Integer> readerIndex =
      new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
          return IntStream.range(0, responseReaders.size())
              .filter(i -> responseReaders.get(i).type().isAssignableFrom(type))
              .findFirst()
              .orElse(-1);
        }
      };

  private final Timekeeper time;

  /** The readers are those of optional libraries; the JDK's types are always known. */
  public FailureRules(
      Iterable<FailureClassifier> classifiers,
      List<ExceptionReader> exceptionReaders,
      List<ResponseReader> responseReaders,
      Timekeeper time) {
    this.classifiers = classifiers;
    this.exceptionReaders =
        Stream.concat(exceptionReaders.stream(), Stream.of(new ClientReader(), new JdkExceptions()))
            .toList();
    this.responseReaders =
        Stream.concat(
                responseReaders.stream(),
                Stream.concat(Stream.of(new JdkResponseReader()), ReturnedResponses.readers()))
            .toList();
    this.time = time;
  }

  /**
   * Asks the application's classifiers, then the built-in rules. Never throws.
   *
   * @param transientExceptions the domain's further classes to retry
   */
  public Verdict ofThrown(Throwable thrown, List<Class<? extends Throwable>> transientExceptions) {
    Verdict verdict = ofRecognised(thrown, transientExceptions);
    return verdict != null ? verdict : Verdicts.of(Failure.permanent(), thrown);
  }

  /** As {@link #ofThrown}, but null for an exception that no rule knows. */
  public @Nullable Verdict ofRecognised(
      Throwable thrown, List<Class<? extends Throwable>> transientExceptions) {
    try {
      return recognise(thrown, transientExceptions, FailureTree.identitySet());
    } catch (RuntimeException | LinkageError unreadable) {
      warn("Could not read a " + thrown.getClass().getName(), unreadable);
      return null;
    }
  }

  /**
   * Whether the exception may be only the last of a client's several tries, so that a refusal in it
   * does not show that an effect did not happen. False where a classifier of the application
   * decides.
   *
   * @param sendsOnce the application's word, which counts for a client that shows nothing itself
   */
  public boolean mayHideTries(Throwable thrown, boolean sendsOnce) {
    List<Throwable> chain = chainOf(thrown);
    return !chain.stream().allMatch(link -> isOfOneTry(link, sendsOnce))
        && askClassifiers(chain) == null;
  }

  /** The HTTP status of the error response that the exception carries, or 0. */
  public int statusIn(Throwable thrown) {
    try {
      return FailureTree.chainOf(thrown, FailureRules::endsTheChain).stream()
          .flatMap(link -> Stream.ofNullable(responseIn(link)))
          .mapToInt(ErrorResponse::status)
          .findFirst()
          .orElse(0);
    } catch (RuntimeException | LinkageError unreadable) {
      return 0;
    }
  }

  private boolean isOfOneTry(Throwable link, boolean sendsOnce) {
    ClientRow.Match listed = ClientTable.find(link);
    return listed != null
        ? listed.isOfOneTry(sendsOnce)
        : sendsOnce || exceptionReaders.stream().anyMatch(reader -> reader.isOfOneTry(link));
  }

  private @Nullable Verdict recognise(
      Throwable thrown, List<Class<? extends Throwable>> alsoTransient, Set<Throwable> opened) {
    List<Throwable> chain = chainOf(thrown);
    Verdict verdict = askClassifiers(chain);
    if (verdict == null) {
      verdict = byRules(chain, alsoTransient, opened);
    }
    return verdict != null && chain.stream().anyMatch(FailureTree::hidesRequests)
        ? verdict.withNotApplied(false)
        : verdict;
  }

  private @Nullable Verdict byRules(
      List<Throwable> chain,
      List<Class<? extends Throwable>> alsoTransient,
      Set<Throwable> opened) {
    Verdict verdict = read(chain);
    if (verdict == null) {
      verdict = ofMembers(chain.get(chain.size() - 1), alsoTransient, opened);
    }
    if ((verdict != null && Verdicts.isRetried(verdict.kind()))
        || !holdsAny(chain, alsoTransient)) {
      return verdict;
    }
    return verdict == null
        ? Verdicts.of(Failure.temporary(), chain.get(0))
        : new Verdict(
            Kind.TRANSIENT, verdict.serverWait(), true, verdict.notApplied(), verdict.cause());
  }

  /** A composite is opened once, and only so many are, since they may hold each other. */
  private @Nullable Verdict ofMembers(
      Throwable link, List<Class<? extends Throwable>> alsoTransient, Set<Throwable> opened) {
    if (!FailureTree.isComposite(link) || opened.size() >= MAX_COMPOSITES || !opened.add(link)) {
      return null;
    }
    List<@Nullable Verdict> members = new ArrayList<>();
    for (Throwable member : FailureTree.membersOf(link)) {
      members.add(recognise(member, alsoTransient, opened));
    }
    return Verdicts.together(members);
  }

  /**
   * The failure that a returned response stands for, or null for a success. It is on every call's
   * path, so for a value that is no response it allocates nothing.
   *
   * @param sendsOnce the application's word, as in {@link #mayHideTries}
   */
  public @Nullable Verdict ofReturned(Object value, boolean sendsOnce) {
    ResponseReader reader = readerOf(value);
    if (reader == null) {
      return null;
    }
    ErrorResponse error = reader.errorIn(value);
    if (error == null) {
      return reader.verdictOn(value);
    }
    Verdict verdict = verdictOn(error);
    return reader.isOfOneTry(value, sendsOnce) ? verdict : verdict.withNotApplied(false);
  }

  /** Closes the body of a returned response that no caller will see. Other values are ignored. */
  public void discard(@Nullable Object value) {
    if (value == null) {
      return;
    }
    ResponseReader reader = readerOf(value);
    try {
      if (reader != null) {
        reader.discard(value);
      }
    } catch (Exception failure) {
      warn("Could not close the body of a discarded response", failure);
    }
  }

  private @Nullable ResponseReader readerOf(Object value) {
    int index = readerIndex.get(value.getClass());
    return index < 0 ? null : responseReaders.get(index);
  }

  /**
   * The exception and its causes, each once. An {@link Error} or one of our own exceptions ends the
   * chain: it decides, and a refusal beneath it proves nothing about the whole attempt.
   */
  private static List<Throwable> chainOf(Throwable thrown) {
    return FailureTree.chainOf(thrown, link -> endsTheChain(link) || FailureTree.isComposite(link));
  }

  private static boolean endsTheChain(Throwable link) {
    return link instanceof AgentToolException || link instanceof Error;
  }

  private @Nullable Verdict askClassifiers(List<Throwable> chain) {
    for (FailureClassifier classifier : classifiers) {
      try {
        for (Throwable link : chain) {
          Failure failure = classifier.classify(link);
          if (failure != null) {
            return Verdicts.of(failure, link);
          }
        }
      } catch (Throwable broken) {
        warn("Skipped the FailureClassifier " + classifier.getClass().getName(), broken);
      }
    }
    return null;
  }

  private @Nullable Verdict read(List<Throwable> chain) {
    Verdict verdict = null;
    for (int i = 0; i < chain.size(); i++) {
      Throwable link = chain.get(i);
      Verdict decisive = decisive(chain.subList(i, chain.size()));
      if (decisive != null) {
        verdict = decisive;
        break;
      }
      for (ExceptionReader reader : exceptionReaders) {
        Failure failure = reader.failureOf(link);
        if (failure != null) {
          verdict = Verdicts.of(failure, link);
          break;
        }
      }
    }
    return verdict != null && JdkExceptions.followsALostRequest(chain)
        ? verdict.withNotApplied(false)
        : verdict;
  }

  /** The verdict on the first link, if no cause of it could tell more. */
  private @Nullable Verdict decisive(List<Throwable> chain) {
    Throwable link = chain.get(0);
    if (link instanceof TransientToolException) {
      return retryOnRequest(link);
    }
    if (link instanceof AgentToolException) {
      boolean passing =
          link instanceof ToolTimeoutException || link instanceof StoreUnavailableException;
      return Verdicts.of(passing ? Failure.temporary() : Failure.permanent(), link);
    }
    Verdict server = ofServer(link);
    if (server != null) {
      return server;
    }
    Failure failure = JdkExceptions.ofConnection(chain);
    return failure == null ? null : Verdicts.of(failure, link);
  }

  /** The application asks for a retry. A throttle or a wait in the cause is still respected. */
  private Verdict retryOnRequest(Throwable request) {
    Throwable cause = request.getCause();
    for (Throwable link : cause == null ? List.<Throwable>of() : chainOf(cause)) {
      Verdict server = ofServer(link);
      if (server != null) {
        Kind kind = server.kind() == Kind.THROTTLED ? Kind.THROTTLED : Kind.TRANSIENT;
        return new Verdict(kind, server.serverWait(), true, false, server.cause());
      }
    }
    return Verdicts.of(Failure.temporary(), request);
  }

  /** The verdict on the server's answer, if the exception carries one. */
  private @Nullable Verdict ofServer(Throwable link) {
    ErrorResponse response = responseIn(link);
    if (response != null) {
      return verdictOn(response);
    }
    return exceptionReaders.stream()
        .flatMap(reader -> Stream.ofNullable(reader.verdictOn(link)))
        .findFirst()
        .orElse(null);
  }

  private @Nullable ErrorResponse responseIn(Throwable link) {
    for (ExceptionReader reader : exceptionReaders) {
      ErrorResponse response = reader.responseIn(link);
      if (response != null) {
        return response;
      }
    }
    return null;
  }

  private Verdict verdictOn(ErrorResponse response) {
    try {
      return ResponseRules.verdictOn(response, time.now());
    } catch (RuntimeException unreadable) {
      // A decoded body is the application's object, and may throw when it is read.
      warn("Could not read the body of a response", unreadable);
      return ResponseRules.verdictOn(
          new ErrorResponse(response.status(), response.headers(), null), time.now());
    }
  }

  private static boolean holdsAny(List<Throwable> chain, List<Class<? extends Throwable>> types) {
    return types.stream().anyMatch(type -> chain.stream().anyMatch(type::isInstance));
  }

  /** Logs no message of an exception, since that may quote a response or an argument. */
  static void warn(String what, Throwable failure) {
    StackTraceElement[] trace = failure.getStackTrace();
    log.warn(
        what + ": " + failure.getClass().getName() + (trace.length == 0 ? "" : " at " + trace[0]));
  }
}
