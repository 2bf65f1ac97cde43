package dev.agentresilience.store.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.backend.CheckedRecordStore;
import dev.agentresilience.store.backend.RecordRules;
import dev.agentresilience.store.redis.RedisScripts.Script;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Records on Redis, one script an operation. {@code records.lua} describes the layout. */
final class RedisRecordStore extends CheckedRecordStore {

  private static final Script CHANGE =
      Script.load(RedisRecordStore.class, "records.lua", "change.lua");
  private static final Script ADD =
      Script.load(RedisRecordStore.class, "records.lua", "change.lua", "add.lua");
  private static final Script LIST = Script.load(RedisRecordStore.class, "records.lua", "list.lua");
  private static final Script NOW = Script.load(RedisRecordStore.class, "records.lua", "now.lua");

  private static final long LAST_DUE_TIME = 999_999_999_999_999L;

  private final RedisConnector redis;

  /** Set where a proxy hides a Cluster behind what looks like one server. */
  private volatile boolean refusesCrossSlot;

  RedisRecordStore(RedisConnector redis) {
    this.redis = redis;
  }

  @Override
  protected CompletableFuture<Long> readClock() {
    return redis
        .run(NOW, List.of(redis.keys().probe(0)), List.of())
        .thenApply(reply -> (Long) reply.get(0));
  }

  @Override
  protected CompletableFuture<Reply> read(RecordKey key) {
    return change(key, List.of("get", key.id()), null, false);
  }

  @Override
  protected CompletableFuture<Reply> write(RecordKey key, @Nullable String expected, Write write) {
    if (RecordRules.mustLast(key)) {
      // Start-up has not seen to this where a bean calls a tool early, or only submits tasks.
      redis.holdRecords();
    }
    return change(
        key, argumentsOf(key, expected, write), write, RecordRules.beginsEffect(key, expected));
  }

  private static List<String> argumentsOf(
      RecordKey key, @Nullable String expected, @Nullable Write write) {
    if (write == null) {
      return List.of("delete", key.id(), orEmpty(expected), "", "", "", "", "", "");
    }
    Listing listing = write.listing();
    return List.of(
        "put",
        key.id(),
        orEmpty(expected),
        write.revision(),
        write.json(),
        listing == null ? "" : listing.state(),
        listing == null ? "" : orEmpty(listing.group()),
        listing == null ? "" : Long.toString(RecordRules.dueInMillis(listing)),
        millisOf(write.expiresIn()));
  }

  private static String millisOf(@Nullable Duration expiresIn) {
    return expiresIn == null ? "" : Long.toString(RecordRules.expiresInMillis(expiresIn));
  }

  @Override
  protected CompletableFuture<Reply> delete(RecordKey key, String expected) {
    return change(key, argumentsOf(key, expected, null), null, false);
  }

  private CompletableFuture<Reply> change(
      RecordKey key, List<String> args, @Nullable Write write, boolean newEffect) {
    return redis
        .run(new RedisCommand(CHANGE, redis.keys().of(key), args), newEffect)
        .thenApply(reply -> replyOf(key, write, reply));
  }

  private static Reply replyOf(RecordKey key, @Nullable Write write, List<Object> reply) {
    boolean written = (Long) reply.get(0) == 1;
    long now = (Long) reply.get(1);
    if (reply.size() == 2) {
      return new Reply(written, null, now);
    }
    // Redis does not send back the JSON that it has just been given.
    String known = written && write != null ? write.json() : null;
    return new Reply(written, unpack(key.id(), (String) reply.get(2), known), now);
  }

  @Override
  protected CompletableFuture<Added> addToTotals(Addition addition) {
    RecordKey key = addition.key();
    List<String> keys = new ArrayList<>(redis.keys().of(key));
    keys.addAll(redis.keys().shared(Total.KIND, RedisKeys.SHARD_OF_TOTALS));
    List<String> args = new ArrayList<>(argumentsOf(key, addition.expected(), addition.write()));
    for (Increment each : addition.increments()) {
      if (each.limit() != null) {
        redis.holdRecords();
      }
      Collections.addAll(args, each.id(), orEmpty(each.group()), millisOf(each.expiresIn()));
      args.addAll(pairOf(each.change().spent()));
      args.addAll(pairOf(each.change().reserved()));
      args.addAll(each.limit() == null ? List.of("", "") : pairOf(each.limit()));
    }
    int count = addition.increments().size();
    return redis
        .run(ADD, keys, args)
        .thenApply(
            reply ->
                new Added(
                    replyOf(key, addition.write(), reply.subList(count, reply.size())),
                    reply.subList(0, count).stream()
                        .map(json -> json.equals("") ? Total.ZERO : Total.parse((String) json))
                        .toList()));
  }

  /** An amount as {@code add.lua} counts. */
  private static List<String> pairOf(BigDecimal amount) {
    BigDecimal whole = amount.setScale(0, RoundingMode.FLOOR);
    return List.of(
        whole.toPlainString(), Total.rounded(amount.subtract(whole)).unscaledValue().toString());
  }

  @Override
  protected CompletableFuture<List<StoredRecord>> page(Query query) {
    return page(query, true);
  }

  @Override
  protected CompletableFuture<List<Cursor>> pageOfPositions(Query query) {
    return page(query, false).thenApply(page -> page.stream().map(Cursor::after).toList());
  }

  private CompletableFuture<List<StoredRecord>> page(Query query, boolean withContent) {
    if (refusesCrossSlot || redis.probe().mayBeCluster()) {
      return pageShardByShard(query, withContent);
    }
    return pageOfShards(query, withContent, 0, RedisKeys.SHARDS)
        .exceptionallyCompose(
            failure -> {
              if (!StoreFailures.redisRefusedWith("CROSSSLOT", failure)) {
                return failedFuture(failure);
              }
              refusesCrossSlot = true;
              return pageShardByShard(query, withContent);
            });
  }

  private CompletableFuture<List<StoredRecord>> pageShardByShard(Query query, boolean withContent) {
    List<CompletableFuture<List<StoredRecord>>> pages =
        IntStream.range(0, RedisKeys.SHARDS)
            .mapToObj(shard -> pageOfShards(query, withContent, shard, shard + 1))
            .toList();
    return CompletableFuture.allOf(pages.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            all ->
                pages.stream()
                    .flatMap(page -> page.join().stream())
                    .sorted(RecordRules.LIST_ORDER)
                    .limit(query.limit())
                    .toList());
  }

  private CompletableFuture<List<StoredRecord>> pageOfShards(
      Query query, boolean withContent, int from, int until) {
    List<String> keys = new ArrayList<>();
    for (int shard = from; shard < until; shard++) {
      keys.addAll(redis.keys().shared(query.kind(), shard));
    }
    Cursor after = Objects.requireNonNullElse(query.after(), new Cursor(0, ""));
    List<String> args =
        List.of(
            query.state(),
            orEmpty(query.group()),
            query.dueOnly() ? "due" : "all",
            Long.toString(Math.max(0, Math.min(after.dueAt(), LAST_DUE_TIME))),
            after.id(),
            Integer.toString(query.limit()),
            withContent ? "content" : "positions");
    return redis
        .run(LIST, keys, args)
        .thenApply(
            reply -> {
              List<StoredRecord> page = new ArrayList<>(reply.size() / 2);
              for (int index = 0; index < reply.size(); index += 2) {
                String id = (String) reply.get(index);
                Object value = reply.get(index + 1);
                page.add(
                    withContent
                        ? unpack(id, (String) value, null)
                        : new StoredRecord(id, "", "", 0, (Long) value));
              }
              return page;
            });
  }

  private static StoredRecord unpack(String id, String stored, @Nullable String knownJson) {
    String[] fields = stored.split("\\|", 7);
    return new StoredRecord(
        id,
        fields[0],
        knownJson != null ? knownJson : fields[6],
        Long.parseLong(fields[1]),
        Long.parseLong(fields[2]));
  }

  private static String orEmpty(@Nullable String text) {
    return text == null ? "" : text;
  }
}
