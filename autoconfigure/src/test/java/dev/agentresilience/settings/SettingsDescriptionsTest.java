package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.environment;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.mock.env.MockEnvironment;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The reader, the IDE's metadata and the manual say the same. */
class SettingsDescriptionsTest {

  private static final String PREFIX = "agent.resilience.";

  private final Map<String, JsonNode> metadata = new TreeMap<>();
  private String manual;

  @BeforeEach
  void load() throws Exception {
    Path classes =
        Path.of(
            ResilienceSettings.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    JsonMapper.shared()
        .readTree(classes.resolve("META-INF/spring-configuration-metadata.json"))
        .get("properties")
        .valueStream()
        .filter(property -> property.get("name").asString().startsWith(PREFIX))
        .forEach(
            property ->
                metadata.put(property.get("name").asString().substring(PREFIX.length()), property));
    manual = Files.readString(Path.of("../docs/settings.md"));
  }

  @Test
  void allThreeHaveTheSameKeys() {
    assertThat(documentedDefaults().keySet())
        .containsExactlyInAnyOrderElementsOf(TestSettings.declaredKeys());
    assertThat(metadata.keySet())
        .filteredOn(key -> !List.of("domains", "tasks", "tools", "prices", "plans").contains(key))
        .containsExactlyInAnyOrderElementsOf(TestSettings.declaredKeys());
  }

  @Test
  void allThreeHaveTheSameDefaults() {
    ResilienceSettings untouched = ResilienceSettings.read(new MockEnvironment());
    documentedDefaults()
        .forEach(
            (key, value) -> {
              assertThat(
                      metadata.get(key).path("defaultValue").asString("").replaceFirst("\\.0$", ""))
                  .as(key)
                  .isEqualTo(value);
              assertThat(ResilienceSettings.read(environment("", key + "=" + value)))
                  .as(key)
                  .isEqualTo(untouched);
            });
  }

  @Test
  void theManualsRangesAreTheReaders() {
    Map<String, String> ranges = documented(2);
    ranges.values().removeIf(values -> !values.matches("\\S+ to \\S+"));
    assertThat(ranges).isNotEmpty();
    ranges.forEach(
        (key, range) -> {
          String[] ends =
              range
                  .replace("10⁵", "100000")
                  .replace("10⁶", "1000000")
                  .replace("10⁹", "1000000000")
                  .replace("10¹²", "1000000000000")
                  .split(" to ", -1);
          assertThat(
                  List.of(
                      accepts(key, ends[0], -1),
                      accepts(key, ends[0], 0),
                      accepts(key, ends[1], 0),
                      accepts(key, ends[1], 1)))
              .as(key)
              .containsExactly(false, true, true, false);
        });
  }

  private static boolean accepts(String key, String end, int step) {
    String value = (Long.parseLong(end.replaceAll("\\D", "")) + step) + end.replaceAll("\\d", "");
    return ResilienceSettings.read(environment("", key + "=" + value)).mistakes().isEmpty();
  }

  @Test
  void everyKeyIsExplained() {
    assertThat(metadata)
        .allSatisfy(
            (key, property) ->
                assertThat(property.path("description").asString("")).as(key).endsWith("."));
  }

  @Test
  void anIdeFindsTheKeysOfTheDefaultsInADomainsType() {
    assertThat(metadata.get("domains").get("type").asString())
        .isEqualTo("java.util.Map<java.lang.String," + DomainProperties.class.getName() + ">");
    assertThat(metadata.get("defaults.preset").get("sourceType").asString())
        .isEqualTo(DomainProperties.class.getName());
  }

  @ParameterizedTest
  @CsvSource({"interactive, 1", "background, 2", "model, 3"})
  void aPresetIsItsColumnInTheManual(String preset, int column) {
    String[] keys =
        table("Presets").stream()
            .map(row -> row.get(0) + "=" + row.get(column))
            .toArray(String[]::new);
    assertThat(TestSettings.domain("preset=" + preset)).isEqualTo(TestSettings.domain(keys));
  }

  @Test
  void theManualsExampleIsValid() {
    String example = manual.split("```(yaml)?", -1)[1];
    assertThat(TestSettings.domainsInYaml(example))
        .containsOnlyKeys("catalog", "claude-small", "payments");
  }

  private Map<String, String> documentedDefaults() {
    return documented(1);
  }

  private Map<String, String> documented(int column) {
    Map<String, String> cells = new TreeMap<>();
    table("Keys of a domain").forEach(row -> cells.put("defaults." + row.get(0), row.get(column)));
    table("Other keys").forEach(row -> cells.put(row.get(0), row.get(column)));
    return cells;
  }

  private List<List<String>> table(String heading) {
    return manual
        .lines()
        .dropWhile(line -> !line.equals("## " + heading))
        .dropWhile(line -> !line.startsWith("| `"))
        .takeWhile(line -> line.startsWith("| `"))
        .map(
            line ->
                Stream.of(line.replace("`", "").split("\\|", -1))
                    .skip(1)
                    .map(String::strip)
                    .toList())
        .toList();
  }
}
