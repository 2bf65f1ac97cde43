package dev.agentresilience.actuate;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.store.BackwardScan;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.UUID;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.util.StringUtils;

/**
 * Who did what through the endpoint. Each action has a record of its own, because a discard or a
 * resume leaves nothing else that could hold the name.
 *
 * <p>The record is written first, as unconfirmed, and is confirmed or removed afterwards. So a
 * crash can leave a record that says its action may have happened, but no action without a record.
 */
final class ActionHistory {
  private static final Log log = LogFactory.getLog(ActionHistory.class);

  /** Of an unconfirmed record, which a process that knows only version 1 would show as done. */
  private static final int UNCONFIRMED = 2;

  private static final RecordKind<ActionRecord> KIND =
      RecordKind.of("action", ActionRecord.class, UNCONFIRMED);
  private static final String LIST = "done";
  private static final Duration KEPT_FOR = Duration.ofDays(90);
  private static final String MAKES_ROOM = "dead-letters/discard";

  /**
   * One action. Only its id and time are known where its record cannot be read.
   *
   * @param confirmed false while it is under way, and where a crash or an outage has cut it short
   */
  record Action(
      String id,
      Instant since,
      @Nullable String action,
      @Nullable String on,
      @Nullable String scope,
      @Nullable String tool,
      @Nullable String runId,
      @Nullable String by,
      boolean authenticated,
      boolean confirmed) {}

  /** One page of actions. */
  record Actions(List<Action> actions) implements OperationResponseBody {}

  private record ActionRecord(
      int v,
      String action,
      String on,
      @Nullable String scope,
      @Nullable String tool,
      @Nullable String run,
      String by,
      boolean authenticated)
      implements Versioned {
    static ActionRecord of(int v, Operator who, String action, Subject on) {
      return new ActionRecord(
          v, action, on.id(), on.scope(), on.tool(), on.run(), who.name(), who.authenticated());
    }

    Content<ActionRecord> content() {
      return Content.of(this).listed(LIST, Digests.id(on), Duration.ZERO).expiringIn(KEPT_FOR);
    }
  }

  private final Records<ActionRecord> records;

  /** Lists a decision under its run too. An entry has the id of the action's record. */
  private final Records<Marker> byRun;

  ActionHistory(RecordStore store) {
    records = new Records<>(store, KIND);
    byRun = records.ofKind(RecordKind.ofMarkers("action-run"));
  }

  /**
   * Records an action and carries it out. Nothing is done unless it has been recorded.
   *
   * @param work returns how many things it has changed, and throws if it refuses
   */
  int carryOut(Operator who, String action, Subject subject, IntSupplier work) {
    // As JSON strings, so that no text can pass for another line or field.
    String line =
        "by=%s action=%s on=%s"
                .formatted(StoredJson.write(who.name()), action, StoredJson.write(subject.id()))
            + (StringUtils.hasLength(subject.scope())
                ? " scope=" + StoredJson.write(subject.scope())
                : "");
    Stored<ActionRecord> begun = begin(ActionRecord.of(UNCONFIRMED, who, action, subject), line);
    int changed;
    try {
      changed = work.getAsInt();
    } catch (StoreUnavailableException unreachable) {
      log.warn("An action got no answer from the store, and may have taken effect: " + line);
      throw unreachable;
    } catch (IllegalArgumentException | IllegalStateException refused) {
      if (begun.exists()) {
        records.delete(begun).exceptionally(staysUnconfirmed -> null).join();
      }
      throw refused;
    }
    log.info("Operator action: " + line);
    try {
      await(records.replace(begun, ActionRecord.of(1, who, action, subject).content()));
    } catch (StoreUnavailableException unreachable) {
      log.warn("An action took effect, but the store may not have confirmed it: " + line);
    }
    return changed;
  }

  private Stored<ActionRecord> begin(ActionRecord record, String line) {
    String id = UUID.randomUUID().toString();
    try {
      if (record.run() != null) {
        Content<Marker> entry =
            Content.of(Marker.V1)
                .listed(LIST, groupOfRun(record.scope(), record.run()), Duration.ZERO);
        await(byRun.putIfAbsent(id, entry.expiringIn(KEPT_FOR)));
      }
      return await(records.putIfAbsent(id, record.content()));
    } catch (StoreUnavailableException refused) {
      if (!record.action().equals(MAKES_ROOM)
          || StoreUnavailableException.troubleOf(refused)
              != StoreUnavailableException.Trouble.FULL) {
        throw refused;
      }
      // Otherwise a full store would refuse the one action that makes room in it.
      log.warn("The store is full, so only this line records an action that begins: " + line);
      return records.absent(id);
    }
  }

  private static String groupOfRun(@Nullable String scope, String run) {
    return Digests.id(requireNonNullElse(scope, ""), run);
  }

  /** The latest on a run, its approvals and its outcomes, oldest first. */
  List<Action> aboutRun(@Nullable String scope, String run, int limit) {
    Stream<Action> own =
        latest(records.list(LIST).inGroup(Digests.id(run)), BackwardScan.END, limit)
            .limit(RunSearch.MOST_READ)
            .map(ActionHistory::read)
            .filter(
                done ->
                    done.action() != null
                        && done.action().matches("(runs|dead-letters)/(?!replay-all).*"))
            .filter(done -> Objects.equals(InboxRoutes.tenant(done.scope()), scope))
            .limit(limit);
    Stream<Action> decisions =
        latest(byRun.list(LIST).inGroup(groupOfRun(scope, run)), BackwardScan.END, limit)
            .limit(limit)
            .map(entry -> records.get(entry.id()))
            .toList()
            .stream()
            .map(reply -> await(reply))
            .filter(Stored::exists)
            .map(ActionHistory::read);
    return Stream.concat(own, decisions).sorted(Comparator.comparing(Action::since)).toList();
  }

  /** Newest first, going on after the page's last entry. */
  Actions newestFirst(Paging page) {
    Pages.checkLimit(page.limit());
    Cursor end = requireNonNullElse(positionAfter(page), BackwardScan.END);
    return new Actions(
        latest(records.list(LIST), end, page.limit())
            .limit(page.limit())
            .map(ActionHistory::read)
            .toList());
  }

  /** Newest first, and only as far as the stream is consumed. */
  private static <T extends Versioned> Stream<Stored<T>> latest(
      RecordList<T> list, Cursor end, int pageSize) {
    BackwardScan<T, Stored<T>> scan =
        new BackwardScan<>(
            list, end, pageSize, each -> new BackwardScan.Entry<>(each.position(), each));
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(scan, Spliterator.ORDERED), false)
        .map(entry -> requireNonNull(entry.value()));
  }

  /** A UUID has the form that the store asks of an id. */
  private static @Nullable Cursor positionAfter(Paging page) {
    return page.after(
        (id, since) -> new Cursor(since.toEpochMilli(), UUID.fromString(id).toString()));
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
    String group = subject == null ? null : Digests.id(subject);

    return new Actions(
        records
            .list(LIST)
            .inGroup(group)
            .after(positionAfter(page))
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
        ? new Action(stored.id(), since, null, null, null, null, null, null, false, false)
        : new Action(
            stored.id(),
            since,
            done.action(),
            done.on(),
            done.scope(),
            done.tool(),
            done.run(),
            done.by(),
            done.authenticated(),
            done.v() != UNCONFIRMED);
  }
}
