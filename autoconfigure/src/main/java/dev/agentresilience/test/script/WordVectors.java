package dev.agentresilience.test.script;

import java.util.Locale;
import java.util.regex.Pattern;

/** Embeddings that need no model: texts are near each other when they share words. */
final class WordVectors {

  private static final int DIMENSIONS = 1536;

  private static final Pattern BETWEEN_WORDS = Pattern.compile("[^\\p{L}\\p{N}]+");

  private WordVectors() {}

  static float[] of(String text) {
    float[] vector = new float[DIMENSIONS];
    BETWEEN_WORDS
        .splitAsStream(text.toLowerCase(Locale.ROOT))
        .forEach(word -> vector[Math.floorMod(word.hashCode(), DIMENSIONS)]++);
    double squares = 0;
    for (float count : vector) {
      squares += count * count;
    }
    if (squares == 0) {
      // Stores refuse a vector of length zero.
      vector[0] = 1;
      return vector;
    }
    for (int i = 0; i < DIMENSIONS; i++) {
      vector[i] /= (float) Math.sqrt(squares);
    }
    return vector;
  }
}
