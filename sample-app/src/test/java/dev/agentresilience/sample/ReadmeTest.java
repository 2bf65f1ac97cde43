package dev.agentresilience.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReadmeTest {
  @Test
  void everyJavaSnippetIsInTheSamplesSources() throws IOException {
    StringBuilder sources = new StringBuilder();
    try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        sources.append(Files.readString(file));
      }
    }
    List<String> snippets =
        Pattern.compile("```java(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../README.md")))
            .results()
            .map(found -> found.group(1))
            .toList();

    assertThat(snippets)
        .isNotEmpty()
        .allSatisfy(snippet -> assertThat(sources).containsIgnoringWhitespaces(snippet));
  }

  @Test
  void theManualsExampleOfATestIsTheSamplesOwn() throws IOException {
    String manual = Files.readString(Path.of("../docs/testing.md"));
    String test =
        Files.readString(Path.of("src/test/java/dev/agentresilience/sample/LargeOrderTest.java"));

    assertThat(
            Pattern.compile("```java(.*?)```", Pattern.DOTALL)
                .matcher(manual.substring(0, manual.indexOf("## Testing one tool")))
                .results()
                .map(found -> found.group(1)))
        .hasSize(2)
        .allSatisfy(snippet -> assertThat(test).containsIgnoringWhitespaces(snippet));
  }
}
