package dev.agentresilience.task.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class CommandOutputTest {
  @Test
  void aPatternIsFoundWhereverTheOutputIsDividedAndAnchorsHoldOnlyAtRealLines() {
    Pattern pattern = Pattern.compile("^API Error$", Pattern.MULTILINE);
    for (int boundary : List.of(8_192 - 1_024, 8_192, 24_576 - 1_024, 24_576)) {
      for (int offset = boundary - 12; offset <= boundary + 2; offset++) {
        String before = "x".repeat(offset);
        String after = "y".repeat(20_000);
        assertThat(matches(pattern, before + "\nAPI Error\n" + after)).isTrue();
        assertThat(matches(pattern, before + "\nAPI Error")).isTrue();
        assertThat(matches(pattern, before + "API Error\n" + after)).isFalse();
        assertThat(matches(pattern, before + "\nAPI Error" + after)).isFalse();
      }
    }
  }

  private static boolean matches(Pattern pattern, String text) {
    CommandOutput output = new CommandOutput(pattern);
    output.read(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)));
    return output.matched();
  }

  @Test
  void allOutputIsReadThoughAProcessThatEscapedHoldsThePipeOpen() throws IOException {
    AtomicBoolean readToItsEnd = new AtomicBoolean();
    PipedInputStream pipe =
        new PipedInputStream() {
          @Override
          public void close() {
            readToItsEnd.set(true);
          }
        };
    try (PipedOutputStream escaped = new PipedOutputStream(pipe)) {
      CommandOutput output = new CommandOutput(Pattern.compile("API Error"));
      output.startReading(pipe);
      escaped.write("an API Error".getBytes(StandardCharsets.UTF_8));

      output.awaitEnd();

      assertThat(readToItsEnd).as("the reader was waited for, and not given up on").isTrue();
      assertThat(output.matched()).isTrue();
    }
  }
}
