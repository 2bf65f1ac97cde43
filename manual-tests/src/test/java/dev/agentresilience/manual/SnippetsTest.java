package dev.agentresilience.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.settings.ResilienceSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.mock.env.MockEnvironment;

/** Keeps the manual's Java, settings and links true. */
class SnippetsTest {
  private static final List<String> sources = new ArrayList<>();

  @BeforeAll
  static void readSources() throws IOException {
    for (Path file :
        files(".java", "manual-tests/src", "sample-app/src", "autoconfigure/src/test")) {
      sources.add(withoutIndentation(Files.readString(file)));
    }
  }

  static List<Page> pages() throws IOException {
    return files(".md", "README.md", "CHANGELOG.md", "sample-app/README.md", "docs").stream()
        .map(Page::new)
        .toList();
  }

  /** The tutorial is left out, because {@code TutorialTest} compiles the page itself. */
  static Stream<Page> pagesWithExamples() throws IOException {
    return pages().stream()
        .filter(page -> !page.toString().matches("docs/maintainers/.*|docs/tutorial.md"));
  }

  @ParameterizedTest
  @MethodSource("pagesWithExamples")
  void everyJavaBlockStandsInACompiledFile(Page page) {
    assertThat(page.blocks("java"))
        .filteredOn(block -> sources.stream().noneMatch(s -> s.contains(withoutIndentation(block))))
        .as("blocks of %s that are in no source file of the tests or the sample", page)
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyYamlBlockBindsWithNoMistake(Page page) throws IOException {
    for (String block : page.blocks("yaml")) {
      ByteArrayResource yaml = new ByteArrayResource(withVariablesSet(block).getBytes(UTF_8));
      for (PropertySource<?> document : new YamlPropertySourceLoader().load("block", yaml)) {
        MockEnvironment environment = new MockEnvironment();
        environment.getPropertySources().addFirst(document);

        assertThat(ResilienceSettings.read(environment).mistakes())
            .as("mistakes in this block of %s:%n%s", page, block)
            .isEmpty();
      }
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyRelativeLinkResolves(Page page) {
    assertThat(page.relativeLinks())
        .filteredOn(link -> !resolves(page, link))
        .as("broken links of %s", page)
        .isEmpty();
  }

  private static boolean resolves(Page page, String link) {
    String[] parts = link.split("#", 2);
    Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
    return Files.exists(target)
        && (parts.length == 1 || new Page(target).anchors().contains(parts[1]));
  }

  /** A variable whose name says that it is an address gets one, and any other a 256-bit key. */
  private static String withVariablesSet(String yaml) {
    return yaml.replaceAll("\\$\\{[A-Z_]*(URL|WEBHOOK)[A-Z_]*}", "https://example.com/hook")
        .replaceAll("\\$\\{[A-Z0-9_]+}", Base64.getEncoder().encodeToString(new byte[32]));
  }

  private static String withoutIndentation(String code) {
    return code.lines().map(String::strip).collect(joining("\n", "\n", "\n"));
  }

  private static List<Path> files(String suffix, String... roots) throws IOException {
    List<Path> found = new ArrayList<>();
    for (String root : roots) {
      try (Stream<Path> files = Files.walk(Page.ROOT.resolve(root))) {
        files.filter(file -> file.toString().endsWith(suffix)).sorted().forEach(found::add);
      }
    }
    return found;
  }
}
