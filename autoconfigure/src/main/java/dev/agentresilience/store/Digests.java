package dev.agentresilience.store;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Turns users' text into ids. The results are stored, so the method must never change. */
public final class Digests {
  private Digests() {}

  /** An id that is fit for a {@link RecordStore.RecordKey}. */
  public static String id(@Nullable String... parts) {
    return text(sha256(parts));
  }

  /** The plain SHA-256 of bytes, in the form of an id. */
  public static String ofBytes(byte[] bytes) {
    return text(start("SHA-256").digest(bytes));
  }

  /** The plain SHA-256 of JSON as UTF-8, in the form of an id. */
  public static String ofJson(String json) {
    return ofBytes(json.getBytes(StandardCharsets.UTF_8));
  }

  /**
   * Each part is preceded by its length, so no character can pass for a separator, and is taken as
   * UTF-16, because an encoder would turn all lone surrogates into the same byte.
   */
  public static byte[] sha256(@Nullable String... parts) {
    MessageDigest digest = start("SHA-256");
    for (String part : parts) {
      String text = part == null ? "" : part;
      ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES + Character.BYTES * text.length());
      bytes.putInt(part == null ? -1 : text.length()).asCharBuffer().put(text);
      digest.update(bytes.rewind());
    }
    return digest.digest();
  }

  public static MessageDigest start(String algorithm) {
    try {
      return MessageDigest.getInstance(algorithm);
    } catch (NoSuchAlgorithmException everyJdkHasIt) {
      throw new IllegalStateException(everyJdkHasIt);
    }
  }

  /** For SHA-256, 43 characters. */
  private static String text(byte[] digest) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(digest);
  }
}
