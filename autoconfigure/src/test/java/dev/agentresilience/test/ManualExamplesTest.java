package dev.agentresilience.test;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManualExamplesTest {
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?s)```java\n(.*?)```");

  @ParameterizedTest
  @CsvSource({"testing.md, test/shop"})
  void everyExampleIsCodeThatCompiles(String page, String directory) throws IOException {
    StringBuilder code = new StringBuilder();
    try (Stream<Path> files = Files.list(Path.of("src/test/java/dev/agentresilience", directory))) {
      for (Path file : files.toList()) {
        code.append(squeezed(Files.readString(file)));
      }
    }
    List<String> examples =
        JAVA_BLOCK
            .matcher(Files.readString(Path.of("../docs", page)))
            .results()
            .map(block -> squeezed(block.group(1)))
            .toList();

    assertThat(examples).isNotEmpty().allMatch(code.toString()::contains);
  }

  private static String squeezed(String text) {
    return text.replaceAll("\\s+", "");
  }
}
