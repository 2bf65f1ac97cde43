package dev.agentresilience.store;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import org.jspecify.annotations.Nullable;

/**
 * What the store held under one id when it was read: nothing, a value, or a record that this
 * version cannot read. Times are epoch milliseconds by the store's clock.
 */
public sealed class Stored<T extends Versioned> permits StoreReply {

  final @Nullable StoredRecord record;
  private final RecordKind<T> kind;
  private final String id;
  private @Nullable T value;

  /** The value is null where it has yet to be read from the JSON. */
  Stored(RecordKind<T> kind, String id, @Nullable StoredRecord record, @Nullable T value) {
    this.kind = kind;
    this.id = id;
    this.record = record;
    this.value = value;
  }

  public String id() {
    return id;
  }

  public boolean exists() {
    return record != null;
  }

  /** Whether there is a record, and it is damaged, of a newer version, or lacks its key. */
  public boolean isUnreadable() {
    return record != null && value() == null;
  }

  /** Null where there is no record or it is unreadable. Every call returns the same object. */
  public synchronized @Nullable T value() {
    if (value == null && record != null) {
      value = kind.read(record.json());
    }
    return value;
  }

  /**
   * The value of a record that exists.
   *
   * @throws IllegalStateException if it is damaged or of a newer version
   * @throws StoreUnavailableException if this process lacks its encryption key
   */
  public T requireValue() {
    T readable = value();
    if (readable == null) {
      throw unreadable();
    }
    return readable;
  }

  /** The same as a new object, to edit where others read the value. */
  public T copyOfValue() {
    return requireNonNull(kind.read(content().json()));
  }

  /**
   * For a record from a list that must not be passed over as a damaged one may be.
   *
   * @throws StoreUnavailableException if this process lacks its encryption key
   */
  public Stored<T> requireKey() {
    if (record != null && record.missingKey() != null) {
      throw unreadable();
    }
    return this;
  }

  RuntimeException unreadable() {
    if (record != null && record.missingKey() != null) {
      return StoreUnavailableException.keyMissing(kind.name(), record.missingKey());
    }
    return new IllegalStateException(
        "The "
            + kind.name()
            + " record is damaged, or of a newer version. Use a process of that version.");
  }

  /** The JSON exactly as it is stored, to be written again with another due time or expiry. */
  public Content<T> content() {
    return new Content<>(requireValue(), requireNonNull(record).json(), null, null);
  }

  public String revision() {
    return requireNonNull(record).revision();
  }

  public long createdAt() {
    return requireNonNull(record).createdAt();
  }

  /** 0 for a record that is in no list. */
  public long dueAt() {
    return requireNonNull(record).dueAt();
  }

  /** Its place in its list. */
  public Cursor position() {
    return Cursor.after(requireNonNull(record));
  }

  /**
   * Lets an update start from this without a read, at a time of the store that the caller knows.
   */
  public synchronized StoreReply<T> asOf(long now) {
    return new StoreReply<>(kind, id, new Reply(false, record, now), value);
  }
}
