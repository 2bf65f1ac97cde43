package dev.agentresilience.journal;

import dev.agentresilience.AgentRun;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.journal.key.Occurrences;
import dev.agentresilience.journal.key.Occurrences.Occurrence;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where in a durable run something happens: at its top, or inside a step. It is part of each key,
 * so that a step which is replayed, and so skips all inside it, shifts no other.
 */
public sealed class Place permits RecordedCall {

  /** The application's code in a step. */
  @FunctionalInterface
  public interface Work<T extends @Nullable Object> {
    T call(Place inside) throws Exception;
  }

  final Journal journal;
  final Occurrences occurrences;
  volatile List<Link> path;

  private final AtomicInteger attempts = new AtomicInteger();

  Place(Journal journal, List<Link> path, Occurrences occurrences) {
    this.journal = journal;
    this.path = path;
    this.occurrences = occurrences;
  }

  /**
   * The place of work in a run.
   *
   * @param journal null where the run is not durable, and then its effects belong to the one around
   * @param around that of the work's caller
   */
  public static @Nullable Place in(@Nullable Journal journal, @Nullable Place around) {
    return journal == null || (around != null && around.journal == journal)
        ? around
        : journal.root();
  }

  public Journal journal() {
    return journal;
  }

  /** The same place, with a count of attempts of its own. */
  public Place copy() {
    return new Place(journal, path, occurrences);
  }

  /** Notes how many attempts a guarded call here has made. */
  public void noteAttempts(int made) {
    attempts.accumulateAndGet(made, Math::max);
  }

  int takeAttempts() {
    return Math.max(1, attempts.getAndSet(0));
  }

  Occurrence occurrenceOf(String kind, @Nullable String tenant, String name, String detail) {
    return occurrences.take(keyOf(kind, tenant, name, detail));
  }

  private String keyOf(String kind, @Nullable String tenant, String name, String detail) {
    List<Link> here = path;
    String inside = here.isEmpty() ? "" : here.get(here.size() - 1).step();
    return Ids.of(inside, kind, tenant, name, detail);
  }

  List<Link> pathInside(Link step) {
    return Stream.concat(path.stream(), Stream.of(step)).toList();
  }

  /**
   * Begins a conversation.
   *
   * @param name null where it is known by its question
   * @param setting all else that the request is made of, such as the system prompt and the tools
   */
  public RecordedConversation conversation(
      @Nullable String tenant, @Nullable String name, String question, String setting) {
    return name == null
        ? new RecordedConversation(this, keyOf("question", tenant, question, ""), setting)
        : new RecordedConversation(
            this, keyOf("named", tenant, name, ""), Ids.of(setting, question));
  }

  /**
   * The value of {@link AgentRun#step}: the recorded one, or else that of the work. It blocks.
   *
   * @param work is given the place inside the step
   */
  public <T extends @Nullable Object> T step(
      @Nullable String tenant, String name, Class<T> type, Work<T> work) throws Exception {
    return new ValueStep<>(this, occurrenceOf("step", tenant, name, ""), name, type).get(work);
  }
}
