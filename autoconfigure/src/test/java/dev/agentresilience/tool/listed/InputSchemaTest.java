package dev.agentresilience.tool.listed;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputSchemaTest {
  private static final String SCHEMA =
      """
      {"type": "object", "required": ["id", "remark"],
       "properties": {
         "id": {"type": "string"},
         "remark": {"type": ["string", "null"]},
         "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}}},
       "$defs": {"Line": {"type": "object", "required": ["sku", "part"],
         "properties": {"sku": {"type": "string"}, "part": {"$ref": "#/$defs/Line"}}}}}
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"id":"","remark":null}                                           |
          ''                                                                | id
          {"id":null,"remark":"r"}                                          | id
          {"id":"1"}                                                        | remark
          {"id":"1","remark":"r","lines":[{"sku":"a","part":null}]}         |
          {"id":"1","remark":"r","lines":[{"sku":"a","part":{"part":null}}]}| sku
          {"id":                                                            |
          [1]                                                               |
          """)
  void findsWhatIsRequiredAndMissing(String input, String missing) {
    assertThat(InputSchema.firstMissing(SCHEMA, input)).isEqualTo(missing);
  }
}
