package dev.agentresilience.store;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Turns users' text into ids. The results are stored, so the method must never change. */
public final class Digests {
  private Digests() {}

  /** An id that is fit for a {@link RecordStore.RecordKey}. */
  public static String id(@Nullable String... parts) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(sha256(parts));
  }

  /**
   * Each part is preceded by its length, so no character can pass for a separator, and is taken as
   * UTF-16, because an encoder would turn all lone surrogates into the same byte.
   */
  public static byte[] sha256(@Nullable String... parts) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      for (String part : parts) {
        String text = part == null ? "" : part;
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES + Character.BYTES * text.length());
        bytes.putInt(part == null ? -1 : text.length()).asCharBuffer().put(text);
        digest.update(bytes.rewind());
      }
      return digest.digest();
    } catch (NoSuchAlgorithmException everyJdkHasIt) {
      throw new IllegalStateException(everyJdkHasIt);
    }
  }
}
