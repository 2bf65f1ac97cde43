package dev.agentresilience.journal.key;

import dev.agentresilience.store.Digests;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The ids inside one run. They are stored, and short because each step holds several. */
public final class Ids {

  private Ids() {}

  /** 132 bits of a hash. */
  public static String of(@Nullable String... parts) {
    return Digests.id(parts).substring(0, 22);
  }

  /** It need only differ from the other revisions of one record. */
  public static String newRevision() {
    return Long.toUnsignedString(ThreadLocalRandom.current().nextLong(), Character.MAX_RADIX);
  }
}
