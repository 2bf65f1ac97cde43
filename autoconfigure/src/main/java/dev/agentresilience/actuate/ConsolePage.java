package dev.agentresilience.actuate;

import dev.agentresilience.store.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.MimeType;

/** The console as one page, whose own style and script are all that its policy lets it run. */
final class ConsolePage {
  static final MimeType TYPE = new MimeType("text", "html", StandardCharsets.UTF_8);

  /** In the order in which they run. */
  private static final List<String> SCRIPTS =
      List.of(
          "elements",
          "requests",
          "dialog",
          "arguments",
          "inbox",
          "runs",
          "timelines",
          "domains",
          "spending",
          "activity",
          "console");

  static final String HTML = assemble();

  private ConsolePage() {}

  private static String assemble() {
    String style = read("console.css");
    String script =
        SCRIPTS.stream().map(name -> read(name + ".js")).collect(Collectors.joining("\n"));
    return read("console.html")
        .replace("${styleHash}", hash(style))
        .replace("${scriptHash}", hash(script))
        .replace("${style}", style)
        .replace("${script}", script);
  }

  /** A browser hashes the text after it has normalised the ends of lines. */
  private static String read(String name) {
    try {
      return new ClassPathResource(name, ConsolePage.class)
          .getContentAsString(StandardCharsets.UTF_8)
          .replace("\r\n", "\n");
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  /** In the standard alphabet of Base64, which every browser takes. */
  private static String hash(String text) {
    return "sha256-"
        + Digests.ofBytes(text.getBytes(StandardCharsets.UTF_8)).replace('-', '+').replace('_', '/')
        + "=";
  }
}
