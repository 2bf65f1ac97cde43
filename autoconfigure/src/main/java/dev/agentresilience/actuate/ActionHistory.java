package dev.agentresilience.actuate;

import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoredJson;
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
  private static final int VERSION = 1;
  private static final String KIND = "action";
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

  private record Stored(
      int v, String action, String on, @Nullable String scope, String by, boolean authenticated) {}

  private final RecordStore store;

  ActionHistory(RecordStore store) {
    this.store = store;
  }

  /**
   * Carries out an action and then records it, so that a full store cannot refuse the discard that
   * makes room.
   *
   * @param scope the tenant of the runs that it is about; empty for those of none, else null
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
          new Stored(VERSION, action, subject, scope, operator.name(), operator.authenticated()),
          line);
      return changed;
    } catch (StoreUnavailableException unreachable) {
      log.warn("An action got no answer from the store, and may have taken effect: " + line);
      throw unreachable;
    }
  }

  private void add(Stored stored, String line) {
    String id = UUID.randomUUID().toString();
    Listing listing = new Listing(LIST, Digests.id(stored.on()), Duration.ZERO);
    try {
      StoreFailures.await(
          store.putIfAbsent(
              new RecordKey(KIND, id), new Write(id, StoredJson.write(stored), listing, KEPT_FOR)));
    } catch (StoreUnavailableException unreachable) {
      log.warn("An action took effect, but the store may not have its record: " + line);
    }
  }

  /**
   * Oldest first; with a subject, only the actions on that, and with a scope not another tenant's.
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
    Query query = new Query(KIND, LIST, group, false, after, page.limit());
    return new Actions(
        Pages.scan(store, query)
            .map(ActionHistory::read)
            .filter(done -> scope == null || done.scope() == null || scope.equals(done.scope()))
            .limit(page.limit())
            .toList());
  }

  private static Action read(StoredRecord record) {
    Stored stored = StoredJson.read(record.json(), Stored.class);
    Instant since = Instant.ofEpochMilli(record.dueAt());
    return stored == null || stored.v() != VERSION
        ? new Action(record.id(), since, null, null, null, null, false)
        : new Action(
            record.id(),
            since,
            stored.action(),
            stored.on(),
            stored.scope(),
            stored.by(),
            stored.authenticated());
  }
}
