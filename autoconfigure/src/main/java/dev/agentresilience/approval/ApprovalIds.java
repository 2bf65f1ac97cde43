package dev.agentresilience.approval;

import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A request's id is its binding, under which it is stored while it is the latest, and a random
 * part. So an old id, or a second click, cannot decide a later request for the same call.
 */
final class ApprovalIds {
  private static final Pattern FORM = Pattern.compile("([A-Za-z0-9_-]{43})-[0-9a-f]{8}");

  private ApprovalIds() {}

  static String next(String binding) {
    return binding + "-" + UUID.randomUUID().toString().substring(0, 8);
  }

  /** Null for text that is no id. */
  static @Nullable String bindingOf(String id) {
    Matcher parts = FORM.matcher(id);
    return parts.matches() ? parts.group(1) : null;
  }
}
