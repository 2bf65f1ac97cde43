package dev.agentresilience.store.redis;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.backend.RecordRules;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * The names of the record store's keys. The number of shards and the hash that picks one are part
 * of the stored format, whose version is in every name.
 */
final class RedisKeys {

  static final int SHARDS = 16;

  /** On a Cluster, the keys of one script must share a slot. */
  static final int SHARD_OF_TOTALS = 0;

  private final String prefix;

  RedisKeys(String keyPrefix) {
    prefix = URLEncoder.encode(keyPrefix, StandardCharsets.UTF_8).replace("*", "%2A");
  }

  String prefix() {
    return prefix;
  }

  static int shardOf(String id) {
    return Math.floorMod(id.hashCode(), SHARDS);
  }

  /** A shard's listed records, their index, and their expiry times. */
  List<String> shared(String kind, int shard) {
    String start = start(shard) + kind;
    return List.of(start + ":listed", start + ":index", start + ":expiry");
  }

  /**
   * The keys that a record shares with its shard, the one that holds it while unlisted, and its
   * retention set.
   */
  List<String> of(RecordStore.RecordKey key) {
    int shard = RecordRules.isOfAdditions(key) ? SHARD_OF_TOTALS : shardOf(key.id());
    List<String> keys = new ArrayList<>(shared(key.kind(), shard));
    keys.add(start(shard) + key.kind() + ":id:" + key.id());
    keys.add(retention(shard));
    return keys;
  }

  /** When each of a shard's unlisted records ends, whatever its kind. */
  String retention(int shard) {
    return start(shard) + "retention";
  }

  /** Matches the keys of unlisted records, in one shard or in {@code *}. */
  String unlistedPattern(String shard) {
    return start(shard) + "*:id:*";
  }

  /** Never exists. It only steers a probe to the shard's node. */
  String probe(int shard) {
    return start(shard) + "probe";
  }

  /** What the keys of a shard start with. */
  String start(int shard) {
    return start(Integer.toString(shard));
  }

  private String start(String shard) {
    return prefix + ":records:v1:{" + shard + "}:";
  }
}
