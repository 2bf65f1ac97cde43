package dev.agentresilience.failure;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.retry.RetryException;

/**
 * What lies under an exception: its causes, and the members of Reactor's composite errors. It may
 * be circular. Reactor's classes are known by name, because they are hidden and it is optional.
 */
public final class FailureTree {
  private static final String COMPOSITE = "reactor.core.Exceptions$CompositeException";
  private static final String EXHAUSTED = "reactor.core.Exceptions$RetryExhaustedException";
  private static final String TRACEBACK =
      "reactor.core.publisher.FluxOnAssembly$OnAssemblyException";
  private static final int MAX_DEPTH = 64;
  private static final int MAX_SIZE = 10_000;

  private FailureTree() {}

  /** The failure and its causes. A composite goes on with the member that matters most. */
  public static List<Throwable> chainOf(@Nullable Throwable failure) {
    return chainOf(failure, link -> false);
  }

  /** The same, up to and including the first link that is the last one wanted. */
  static List<Throwable> chainOf(@Nullable Throwable failure, Predicate<Throwable> isLast) {
    Set<Throwable> seen = identitySet();
    List<Throwable> chain = new ArrayList<>();
    Throwable link = failure;
    while (link != null && chain.size() < MAX_DEPTH && seen.add(link)) {
      chain.add(link);
      if (isLast.test(link)) {
        break;
      }
      link =
          isComposite(link)
              ? membersOf(link).stream()
                  .min(Comparator.comparing(FailureTree::strictestIn))
                  .orElse(null)
              : causeOf(link);
    }
    return chain;
  }

  /** The failure and all that lies under it, but not under a link that the filter turns down. */
  public static void walk(Throwable failure, Predicate<Throwable> goesDeeper) {
    Set<Throwable> seen = identitySet();
    Deque<Throwable> ahead = new ArrayDeque<>(List.of(failure));
    while (!ahead.isEmpty() && seen.size() < MAX_SIZE) {
      Throwable link = ahead.remove();
      if (seen.add(link) && goesDeeper.test(link)) {
        ahead.addAll(
            isComposite(link) ? membersOf(link) : Stream.ofNullable(causeOf(link)).toList());
      }
    }
  }

  /** An exception whose own method fails must still end its call like any other. */
  private static @Nullable Throwable causeOf(Throwable link) {
    try {
      return link.getCause();
    } catch (RuntimeException unreadable) {
      return null;
    }
  }

  static boolean isComposite(Throwable link) {
    return link.getClass().getName().equals(COMPOSITE);
  }

  /**
   * Whether it stands for requests of which it tells nothing: a composite for those that succeeded,
   * and the end of a retry for its earlier tries. Any of them may have had an effect.
   */
  public static boolean hidesRequests(Throwable link) {
    return isComposite(link)
        || link.getClass().getName().equals(EXHAUSTED)
        || (link instanceof RetryException retried && retried.getRetryCount() > 0);
  }

  /** Reactor suppresses its notes on where an error went in the same list as the members. */
  static List<Throwable> membersOf(Throwable composite) {
    return Stream.of(composite.getSuppressed())
        .filter(member -> !member.getClass().getName().equals(TRACEBACK))
        .filter(
            member ->
                member.getClass() != Exception.class
                    || !String.valueOf(member.getMessage()).startsWith("#block terminated"))
        .toList();
  }

  static Set<Throwable> identitySet() {
    return Collections.newSetFromMap(new IdentityHashMap<>());
  }

  private static Disposition strictestIn(Throwable member) {
    Set<Disposition> found = EnumSet.of(Disposition.TOOLS_OWN);
    walk(
        member,
        link -> {
          found.add(Disposition.ofLink(link));
          return Disposition.ofLink(link) == Disposition.TOOLS_OWN;
        });
    return Collections.min(found);
  }
}
