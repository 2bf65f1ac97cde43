package dev.agentresilience.store.backend;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentresilience.store.RecordStore.RecordKey;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * One encryption key. It turns a record's JSON into {@code enc1:<key id>:<Base64>} and back, where
 * the bytes are a nonce and the deflated JSON under AES-256-GCM. Every constant is part of that
 * format.
 */
final class RecordCipher {

  private static final String FORMAT = "enc1:";
  private static final int ID_CHARACTERS = 8;
  private static final int HEAD = FORMAT.length() + ID_CHARACTERS + 1;
  private static final Pattern HEAD_FORM = Pattern.compile(FORMAT + "[0-9a-f]{8}:");
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;
  private static final String HMAC = "HmacSHA256";

  private final SecureRandom random = new SecureRandom();
  private final SecretKeySpec key;

  /** Tells keys apart in records and messages, and is no secret. */
  final String id;

  /** The text is stretched, since it may be a phrase that a person has thought of. */
  RecordCipher(String text) {
    try {
      PBEKeySpec phrase =
          new PBEKeySpec(text.toCharArray(), "agent-resilience".getBytes(UTF_8), 100_000, 256);
      SecretKeyFactory stretcher = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256");
      key = new SecretKeySpec(stretcher.generateSecret(phrase).getEncoded(), HMAC);
      id = HexFormat.of().formatHex(derive("id"), 0, ID_CHARACTERS / 2);
    } catch (GeneralSecurityException unsupported) {
      throw new IllegalStateException("This JVM cannot derive an encryption key", unsupported);
    }
  }

  /** Null for a text that is not in this format, such as JSON in clear. */
  static @Nullable String keyIdOf(String stored) {
    return stored.startsWith(FORMAT) && HEAD_FORM.matcher(stored).lookingAt()
        ? stored.substring(FORMAT.length(), HEAD - 1)
        : null;
  }

  String encrypt(RecordKey address, String json) {
    byte[] nonce = new byte[NONCE_BYTES];
    random.nextBytes(nonce);
    try {
      byte[] encrypted = cipher(Cipher.ENCRYPT_MODE, address, nonce).doFinal(deflate(json));
      byte[] both =
          ByteBuffer.allocate(NONCE_BYTES + encrypted.length).put(nonce).put(encrypted).array();
      return FORMAT + id + ":" + Base64.getEncoder().encodeToString(both);
    } catch (GeneralSecurityException | IOException unsupported) {
      throw new IllegalStateException("This JVM cannot encrypt a record", unsupported);
    }
  }

  /** Null where the text has been changed, or was written for another address. */
  @Nullable String decrypt(RecordKey address, String stored) {
    try {
      byte[] both = Base64.getDecoder().decode(stored.substring(HEAD));
      return both.length < NONCE_BYTES + TAG_BYTES
          ? null
          : inflate(
              cipher(Cipher.DECRYPT_MODE, address, both)
                  .doFinal(both, NONCE_BYTES, both.length - NONCE_BYTES));
    } catch (AEADBadTagException | IllegalArgumentException damaged) {
      return null;
    } catch (GeneralSecurityException | IOException unsupported) {
      throw new IllegalStateException("This JVM cannot decrypt a record", unsupported);
    }
  }

  /**
   * Each record has an AES key of its own. So it opens under no other id, and GCM's limit of 2^32
   * random nonces a key, which a busy store would reach within months, is out of reach.
   */
  private Cipher cipher(int mode, RecordKey address, byte[] nonceFirst)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode,
        new SecretKeySpec(derive(address.kind() + ":" + address.id()), "AES"),
        new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonceFirst, 0, NONCE_BYTES));
    return cipher;
  }

  private byte[] derive(String purpose) throws GeneralSecurityException {
    Mac mac = Mac.getInstance(HMAC);
    mac.init(key);
    return mac.doFinal(purpose.getBytes(UTF_8));
  }

  /**
   * Wins back the third that Base64 adds. It looks for no repeated strings, or a record's length
   * would tell whether a text that someone has put in matches a secret beside it.
   */
  private static byte[] deflate(String json) throws IOException {
    Deflater deflater = new Deflater();
    deflater.setStrategy(Deflater.HUFFMAN_ONLY);
    try (InputStream deflated =
        new DeflaterInputStream(new ByteArrayInputStream(json.getBytes(UTF_8)), deflater)) {
      return deflated.readAllBytes();
    } finally {
      deflater.end();
    }
  }

  private static String inflate(byte[] deflated) throws IOException {
    try (InputStream json = new InflaterInputStream(new ByteArrayInputStream(deflated))) {
      return new String(json.readAllBytes(), UTF_8);
    }
  }
}
