package dev.agentresilience.store;

import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Write;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a write stores. The value is turned into JSON at once, so later edits do not reach the
 * store. Unless more is said, the record is in no list and never expires.
 */
public final class Content<T extends Versioned> {

  final T value;
  private final String json;
  private final @Nullable Listing listing;
  private final @Nullable Duration expiresIn;

  Content(T value, String json, @Nullable Listing listing, @Nullable Duration expiresIn) {
    this.value = value;
    this.json = json;
    this.listing = listing;
    this.expiresIn = expiresIn;
  }

  public static <T extends Versioned> Content<T> of(T value) {
    return new Content<>(value, StoredJson.write(value), null, null);
  }

  /**
   * Puts the record in a list, where it is ordered by its due time.
   *
   * @param group a second filter with the form of an id, such as the hash of a tenant
   * @param dueIn counted from the write; negative for a time in the past
   */
  public Content<T> listed(String list, @Nullable String group, Duration dueIn) {
    return new Content<>(value, json, new Listing(list, group, dueIn), expiresIn);
  }

  /** Has the store remove the record this long after the write. */
  public Content<T> expiringIn(Duration lifetime) {
    return new Content<>(value, json, listing, lifetime);
  }

  public String json() {
    return json;
  }

  Write toWrite(String revision, RecordKind<T> kind) {
    return new Write(revision, json, listing, expiresIn, kind.bulk);
  }
}
