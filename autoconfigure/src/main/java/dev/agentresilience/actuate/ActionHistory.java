package dev.agentresilience.actuate;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.IntSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.util.StringUtils;

/**
 * Who did what through the endpoint. Each action has a record of its own, because a discard or a
 * resume leaves nothing else that could hold the name.
 */
final class ActionHistory {
  private static final Log log = LogFactory.getLog(ActionHistory.class);
  private static final RecordKind<ActionRecord> KIND =
      RecordKind.of("action", ActionRecord.class, 1);
  private static final String LIST = "done";
  private static final Duration KEPT_FOR = Duration.ofDays(90);

  /** One action. Only its id and time are known where its record cannot be read. */
  public record Action(
      String id,
      Instant since,
      @Nullable String action,
      @Nullable String on,
      @Nullable String scope,
      @Nullable String by,
      boolean authenticated) {}

  /** One page of actions. */
  public record Actions(List<Action> actions) implements OperationResponseBody {}

  private record ActionRecord(
      int v, String action, String on, @Nullable String scope, String by, boolean authenticated)
      implements Versioned {}

  private final Records<ActionRecord> records;

  ActionHistory(RecordStore store) {
    records = new Records<>(store, KIND);
  }

  /**
   * Carries out an action and then records it, so that a full store cannot refuse the discard that
   * makes room.
   *
   * @param scope the tenant of the task runs that it is about; empty for those of none, else null
   * @param work returns how many things it has changed, and throws if it refuses
   */
  int carryOut(
      Operator operator, String action, String subject, @Nullable String scope, IntSupplier work) {
    // As JSON strings, so that no text can pass for another line or field.
    String line =
        "by=%s action=%s on=%s"
                .formatted(StoredJson.write(operator.name()), action, StoredJson.write(subject))
            + (StringUtils.hasLength(scope) ? " scope=" + StoredJson.write(scope) : "");
    try {
      int changed = work.getAsInt();
      log.info("Operator action: " + line);
      add(
          new ActionRecord(1, action, subject, scope, operator.name(), operator.authenticated()),
          line);
      return changed;
    } catch (StoreUnavailableException unreachable) {
      log.warn("An action got no answer from the store, and may have taken effect: " + line);
      throw unreachable;
    }
  }

  private void add(ActionRecord record, String line) {
    Content<ActionRecord> content =
        Content.of(record)
            .listed(LIST, Digests.id(record.on()), Duration.ZERO)
            .expiringIn(KEPT_FOR);
    try {
      await(records.putIfAbsent(UUID.randomUUID().toString(), content));
    } catch (StoreUnavailableException unreachable) {
      log.warn("An action took effect, but the store may not have its record: " + line);
    }
  }

  /**
   * Oldest first; with a subject, only the actions on that, and with a tenant not another tenant's.
   */
  Actions page(@Nullable String subject, Paging page) {
    Pages.checkLimit(page.limit());
    String scope = page.scope();
    if (scope != null && subject == null) {
      throw new IllegalArgumentException("Actions are listed by scope only together with an id");
    }
    // A UUID has the form that the store asks of an id.
    Cursor after =
        page.after((id, since) -> new Cursor(since.toEpochMilli(), UUID.fromString(id).toString()));
    String group = subject == null ? null : Digests.id(subject);

    return new Actions(
        records
            .list(LIST)
            .inGroup(group)
            .after(after)
            .scan(page.limit())
            .map(ActionHistory::read)
            .filter(done -> scope == null || done.scope() == null || scope.equals(done.scope()))
            .limit(page.limit())
            .toList());
  }

  private static Action read(Stored<ActionRecord> stored) {
    ActionRecord done = stored.value();
    Instant since = Instant.ofEpochMilli(stored.dueAt());
    return done == null
        ? new Action(stored.id(), since, null, null, null, null, false)
        : new Action(
            stored.id(),
            since,
            done.action(),
            done.on(),
            done.scope(),
            done.by(),
            done.authenticated());
  }
}
