package dev.agentresilience.alert;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes out of an error's text what looks like a secret, before people or a model read it. */
public final class Redaction {
  private static final int MARGIN = 1_000;
  private static final String MASK = "[redacted]";

  /** Group 1 of each stays, and the rest of the match goes. All run in linear time. */
  private static final List<Pattern> SECRETS =
      Stream.of(
              "()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\\s]*+",
              "(://)[^\\s/@]{1,256}+(?=@)",
              "(://[^\\s/?\"'<>]{1,256}+[/?])[^\\s\"'<>]++",
              "(\\b(?i:bearer|basic) )(?![A-Z]?[a-z]{1,19}+(?![\\w~+/=-]))[\\w.~+/=-]{8,}+",
              "(?i)((?:password|passwd|pwd|secret|token|credentials?|authorization|cookie|signature|[_-]key|apikey)[\"']?+ ?+[:=] ?+)(?:\"[^\"\\n]*+\"?+|'[^'\\n]*+'?+|[^\\s,;&]++)",
              "()\\b(?:sk|pk|rk|xox[a-z]|gh[pousr]|github_pat|glpat)[_-][\\w-]{8,}+",
              "()\\b(?:AKIA|ASIA|AIza|eyJ)[\\w.-]{12,}+",
              "()\\b(?=[A-Za-z]{0,64}+\\d)[A-Za-z0-9]{32,}+")
          .map(Pattern::compile)
          .toList();

  private Redaction() {}

  /** The start of the text, redacted, with at most this many characters. */
  public static String of(String text, int most) {
    // What is cut off first is far enough out for a secret that begins within reach to be known.
    String shown = text.substring(0, Math.min(text.length(), most + MARGIN));
    for (Pattern secret : SECRETS) {
      shown = secret.matcher(shown).replaceAll("$1" + MASK);
    }
    shown = shown.replaceAll("[\\p{Cntrl}&&[^\\n\\t]]", "").strip();
    return cut(shown, most);
  }

  static String cut(String text, int most) {
    if (text.length() <= most) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(most - 2)) ? most - 2 : most - 1;
    return text.substring(0, end) + "…";
  }
}
