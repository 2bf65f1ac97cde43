package dev.agentresilience.store;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The stored name of one kind of record, and how its JSON is read. */
public final class RecordKind<T extends Versioned> {

  /** The value of a record that says all by existing, and by its place in a list. */
  public record Marker(int v) implements Versioned {
    public static final Marker V1 = new Marker(1);
  }

  private final String name;
  private final Function<String, @Nullable T> reader;
  final boolean bulk;

  private RecordKind(String name, Function<String, @Nullable T> reader, boolean bulk) {
    this.bulk = bulk;
    this.name = name;
    this.reader = reader;
  }

  /**
   * A kind whose records are read if their version is from 1 to the given one.
   *
   * @param name a short lower-case word, which is stored and so must never change
   */
  public static <T extends Versioned> RecordKind<T> of(
      String name, Class<T> type, int latestVersion) {
    return new RecordKind<>(
        name,
        json -> {
          T value = StoredJson.read(json, type);
          return value != null
                  && value.v() >= 1
                  && value.v() <= latestVersion
                  && value.hasRequiredFields()
              ? value
              : null;
        },
        false);
  }

  /** A kind whose JSON is never read, so that no record of it is unreadable. */
  public static RecordKind<Marker> ofMarkers(String name) {
    return new RecordKind<>(name, json -> Marker.V1, false);
  }

  /**
   * The same kind, for records that are created in great numbers, seldom exist already, and are the
   * only list of their group. A store may then create many in one statement.
   */
  public RecordKind<T> inBulk() {
    return new RecordKind<>(name, reader, true);
  }

  public String name() {
    return name;
  }

  /** Null for a record that this version must leave alone: a newer one, or a damaged one. */
  public @Nullable T read(String json) {
    return reader.apply(json);
  }
}
