package dev.agentresilience.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Puts users' data into a step and takes it out, in a form that a record's JSON does not bloat. */
public final class StepContents {

  private StepContents() {}

  /** That JSON has six characters for each that is not ASCII, so Base64 can be shorter. */
  static void pack(StepRecord step, @Nullable String text) {
    if (text == null) {
      return;
    }
    long escaped = text.length() + 5 * text.chars().filter(each -> each > 127).count();
    byte[] bytes = text.getBytes(UTF_8);
    step.base64 = escaped > bytes.length * 4L / 3 && UTF_8.newEncoder().canEncode(text);
    step.content = step.base64 ? Base64.getEncoder().encodeToString(bytes) : swapQuotes(text);
  }

  public static @Nullable String unpack(StepRecord step) {
    if (step.content == null) {
      return null;
    }
    return step.base64
        ? new String(Base64.getDecoder().decode(step.content), UTF_8)
        : swapQuotes(step.content);
  }

  /** Most content is JSON itself, full of quotes that would each need an escape. */
  private static String swapQuotes(String text) {
    char[] all = text.toCharArray();
    for (int index = 0; index < all.length; index++) {
      all[index] = all[index] == '"' ? '`' : all[index] == '`' ? '"' : all[index];
    }
    return new String(all);
  }
}
