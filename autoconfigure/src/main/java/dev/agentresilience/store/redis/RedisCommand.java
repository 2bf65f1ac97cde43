package dev.agentresilience.store.redis;

import dev.agentresilience.store.redis.RedisScripts.Script;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One call of a script, and its translation to and from the bytes that drivers deal in. */
record RedisCommand(Script script, List<String> keys, List<String> args) {

  static byte[][] encode(List<String> texts) {
    byte[][] encoded = new byte[texts.size()][];
    Arrays.setAll(encoded, index -> texts.get(index).getBytes(StandardCharsets.UTF_8));
    return encoded;
  }

  static List<Object> decode(List<?> reply) {
    List<Object> decoded = new ArrayList<>(reply.size());
    for (Object element : reply) {
      decoded.add(
          element instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8) : element);
    }
    return decoded;
  }
}
