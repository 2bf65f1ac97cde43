package dev.agentresilience.store.backend;

import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore.Addition;
import dev.agentresilience.store.RecordStore.Increment;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Total;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What every back end accepts, and how it counts time, so that they cannot differ. */
public final class RecordRules {

  public static final Comparator<StoredRecord> LIST_ORDER =
      Comparator.comparingLong(StoredRecord::dueAt).thenComparing(StoredRecord::id);

  private static final Form WORD = new Form("[a-z]", "[a-z0-9_-]", 32);
  private static final Form ID = new Form("[A-Za-z0-9_-]", "[A-Za-z0-9_-]", 128);
  private static final Form REVISION = new Form("[A-Za-z0-9_.-]", "[A-Za-z0-9_.-]", 64);

  /** Keeps every due time positive, and exact as one of Lua's floating-point numbers. */
  private static final long MAX_MILLIS = TimeUnit.DAYS.toMillis(50 * 365);

  private static final String EFFECT = "effect";
  private static final Set<String> LASTING_KINDS =
      Set.of(EFFECT, "approval", "task", "task-submit", "run", "step");

  private RecordRules() {}

  /** Whether losing the record would repeat or lose work, as losing an alert would not. */
  public static boolean mustLast(RecordKey key) {
    return LASTING_KINDS.contains(key.kind());
  }

  /** Whether a write begins an effect, so that refusing it leaves nothing half done. */
  public static boolean beginsEffect(RecordKey key, @Nullable String expected) {
    return expected == null && key.kind().equals(EFFECT);
  }

  static RecordKey checked(RecordKey key) {
    require(WORD, key.kind(), "kind");
    require(ID, key.id(), "id");
    return key;
  }

  static Write checked(Write write) {
    checkedRevision(write.revision());
    Listing listing = write.listing();
    if (listing != null) {
      checkFilter(listing.state(), listing.group());
    }
    return write;
  }

  static Addition checked(Addition addition) {
    checked(addition.key());
    if (addition.write() != null) {
      checked(addition.write());
    }
    if (addition.expected() != null || addition.write() == null) {
      checkedRevision(Objects.requireNonNullElse(addition.expected(), ""));
    }
    for (Increment increment : addition.increments()) {
      require(ID, increment.id(), "id");
      checkFilter(Total.LIST, increment.group());
    }
    return addition;
  }

  /** Whether one operation changes several records of its kind, which must then lie together. */
  public static boolean isOfAdditions(RecordKey key) {
    return key.kind().equals(Addition.KIND) || key.kind().equals(Total.KIND);
  }

  /** The totals after an addition, or null if one would pass its limit. */
  public static @Nullable List<Total> totalsAfter(Addition addition, List<Total> before) {
    List<Total> after = new ArrayList<>();
    for (Increment increment : addition.increments()) {
      Total total = before.get(after.size());
      if (!increment.fits(total)) {
        return null;
      }
      after.add(total.plus(increment.change()));
    }
    return after;
  }

  static Query checked(Query query) {
    require(WORD, query.kind(), "kind");
    checkFilter(query.state(), query.group());
    if (query.after() != null && !query.after().id().isEmpty()) {
      require(ID, query.after().id(), "id");
    }
    Pages.checkLimit(query.limit());
    return query;
  }

  static String checkedRevision(String revision) {
    require(REVISION, revision, "revision");
    return revision;
  }

  private static void checkFilter(String state, @Nullable String group) {
    require(WORD, state, "state");
    if (group != null) {
      require(ID, group, "group");
    }
  }

  private static void require(Form form, String value, String what) {
    if (!form.fits(value)) {
      throw new IllegalArgumentException("A record's " + what + " must match " + form);
    }
  }

  public static long dueInMillis(Listing listing) {
    return millis(listing.dueIn(), -MAX_MILLIS);
  }

  public static long expiresInMillis(Duration expiresIn) {
    return millis(expiresIn, 1);
  }

  private static long millis(Duration duration, long least) {
    return Math.max(least, Math.min(TimeUnit.MILLISECONDS.convert(duration), MAX_MILLIS));
  }
}
