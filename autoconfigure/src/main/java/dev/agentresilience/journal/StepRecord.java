package dev.agentresilience.journal;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.RunStep;
import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One step as it is stored. One that has been read or written is never changed. */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
public final class StepRecord implements Versioned, Cloneable {

  static final RecordKind<StepRecord> KIND = RecordKind.of("step", StepRecord.class, 1).inBulk();

  private static final int MAX_NAME = 200;

  int v;

  /** The record's own id, which is not stored twice. */
  @JsonIgnore String id = "";

  Kind kind = Kind.STEP;
  String name = "";
  Outcome outcome = Outcome.SUCCEEDED;

  /** Its place in the history. No key depends on it. */
  long order;

  /** Which of the run's attempts has recorded it, from 0. For an answer, the first that has. */
  int runAttempt;

  /** Of an answer's conversation, an effect or an approved call; 0 for the run's own thread. */
  long thread;

  long at;
  long ms;
  int attempts = 1;

  /** Whether it is an adapter's note, and so no part of the history. */
  boolean note;

  /** Of an answer or a tool call. */
  @Nullable String conversation;

  int round;

  /** The hash of what a conversation had beside its identity. Its first answer has it. */
  @Nullable String setting;

  /** Which occurrence of its question the conversation is, from 0. Its first answer has it. */
  int occurrence;

  @Nullable String format;

  /** The tokens of an answer, and of those that it has replaced. */
  long in;

  long out;

  /** All that it holds of users' data; see {@link StepContents}. Null where there is no replay. */
  @Nullable String content;

  boolean base64;

  @Nullable String effect;

  /** Whether a person has been asked about it. */
  boolean approval;

  /** The ids of the latest requests for that, oldest first. */
  List<String> requests = List.of();

  /** Why a call has not succeeded, in words that hold no text of a user. */
  @Nullable String cause;

  /** Of an effect or an approved call. */
  List<Link> path = List.of();

  private StepRecord() {}

  static StepRecord of(Kind kind, String name, Outcome outcome) {
    StepRecord step = new StepRecord();
    step.v = 1;
    step.kind = kind;
    step.name = name.substring(0, Math.min(name.length(), MAX_NAME));
    step.outcome = outcome;
    return step;
  }

  StepRecord with(Outcome next) {
    try {
      StepRecord copy = (StepRecord) super.clone();
      copy.outcome = next;
      return copy;
    } catch (CloneNotSupportedException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  StepRecord withoutContent(Outcome next) {
    StepRecord copy = with(next);
    copy.content = null;
    copy.base64 = false;
    return copy;
  }

  /**
   * Whether what led to it must stay as it is: an effect may have happened, or a person was asked.
   */
  boolean isBinding() {
    return switch (outcome) {
      case DISCARDED, UNDONE -> false;
      case FAILED -> approval;
      default -> approval || kind == Kind.EFFECT;
    };
  }

  RunStep toRunStep() {
    // Not every model says in its answer what it is called.
    String shown = kind == Kind.ANSWER && name.isBlank() ? "model" : name;
    return new RunStep(
        kind, shown, outcome, Instant.ofEpochMilli(at), Duration.ofMillis(ms), attempts, in, out);
  }

  @Override
  public int v() {
    return v;
  }

  @Override
  public boolean hasRequiredFields() {
    return Stream.of(kind, name, outcome, path, requests).allMatch(Objects::nonNull);
  }

  public String id() {
    return id;
  }

  public Kind kind() {
    return kind;
  }

  public String name() {
    return name;
  }

  public Outcome outcome() {
    return outcome;
  }

  public @Nullable String effectId() {
    return effect;
  }

  /** The steps that an effect or an approved call is nested in, outermost first. */
  public List<Link> path() {
    return path;
  }
}
