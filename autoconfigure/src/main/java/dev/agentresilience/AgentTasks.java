package dev.agentresilience;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The bean that starts tasks and looks after their dead letters. Its methods wait on the store, and
 * throw an {@link AgentToolException} while that is unreachable.
 */
public interface AgentTasks {

  /**
   * Stores a run, with the caller's tenant. An id that is already known is ignored. Inside a
   * transaction the run starts after the commit, and never after a rollback. A reactive transaction
   * cannot be seen from here, so submit after it has ended.
   *
   * @param id up to 1,024 characters, unique among all tasks of the tenant
   * @param payload plain data of up to 256 KiB as JSON
   * @throws IdempotencyConflictException if the tenant has a run of that id with another task or
   *     payload
   */
  void submit(String task, String id, @Nullable Object payload);

  /** The same for a run that starts no earlier than this, by the store's clock. */
  void submit(String task, String id, @Nullable Object payload, Instant notBefore);

  /**
   * Ends a run for good, whichever process has it. It starts no further call, and an effect in
   * flight is left to finish and is recorded. Cancelling it again changes nothing.
   *
   * @param by who cancels it, in 1 to 256 characters
   * @throws IllegalArgumentException if there is no such run
   * @throws IllegalStateException if it is done or undone
   */
  void cancel(String id, String by);

  /**
   * Has a worker undo the effects of a run that is dead, cancelled or done, as {@link
   * AgentRun#undo} does. The run ends {@link TaskState#UNDONE}, or as a dead letter if the undo
   * fails. Asking again changes nothing, unless the undo has stopped.
   *
   * @param by who asks for it, in 1 to 256 characters
   * @throws IllegalArgumentException if there is no such run
   * @throws IllegalStateException if it has not ended, or is archived
   */
  void undo(String id, String by);

  /**
   * What the task's method returned, which is kept for the task's retention. Empty unless the run
   * is done and has returned something other than null.
   *
   * @throws ResultUnavailableException if the result could not be stored, or is not of that type
   */
  <T> Optional<T> result(String id, Class<T> type);

  /** Finds archived runs too. One that is done is forgotten after its task's retention. */
  Optional<TaskRun> find(String id);

  /** The oldest 1,000. */
  List<TaskRun> deadLetters();

  /**
   * One page, oldest first.
   *
   * @param scope only this tenant's, or null for all
   * @param after the last entry of the page before, or null for the first page
   * @param limit from 1 to 1,000
   */
  List<TaskRun> deadLetters(@Nullable String scope, @Nullable TaskRun after, int limit);

  /** The oldest 1,000 of the dead letters that were left for 30 days. */
  List<TaskRun> archive();

  /** One page, as in {@link #deadLetters(String, TaskRun, int)}. */
  List<TaskRun> archive(@Nullable String scope, @Nullable TaskRun after, int limit);

  /**
   * Gives a dead letter all its attempts again, also one that has been undone. Effects that it has
   * done, and not undone, are not repeated.
   *
   * @throws IllegalArgumentException if there is no such run
   * @throws IllegalStateException if it is no such dead letter, or is archived
   */
  void replay(String id);

  /** Replays the dead letters that a task has now, and returns how many. */
  int replayAll(String task);

  /**
   * Removes a dead letter or an archived one, which frees its id.
   *
   * @throws IllegalArgumentException if there is no such run
   * @throws IllegalStateException if it is not dead
   */
  void discard(String id);
}
