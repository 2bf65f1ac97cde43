package dev.agentresilience.released;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Alert;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.ToolCall;
import dev.agentresilience.UnknownOutcome;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

/** A program that was compiled against the release still compiles and links. */
class ReleasedApiTest {
  /** Applications get these from the library, so a new method breaks none of them. */
  private static final Set<Class<?>> IMPLEMENTED_BY_THE_LIBRARY =
      Set.of(
          AgentResilience.class,
          AgentRun.class,
          AgentTasks.class,
          Alert.class,
          Approval.class,
          Approvals.class,
          Outcomes.class,
          TaskRun.class,
          ToolCall.class,
          UnknownOutcome.class);

  private static List<String> released;

  @BeforeAll
  static void read() throws IOException {
    released =
        new ClassPathResource("released/api.txt")
            .getContentAsString(StandardCharsets.UTF_8)
            .lines()
            .toList();
  }

  @Test
  void everyReleasedSignatureIsStillThere() {
    Set<String> current = ApiSignatures.all();

    assertThat(released).isNotEmpty().filteredOn(line -> !current.contains(line)).isEmpty();
  }

  @Test
  void anApplicationHasNoNewMethodToImplementAndNoNewAttributeToGive() {
    List<String> required =
        ApiSignatures.types().stream()
            .filter(type -> !IMPLEMENTED_BY_THE_LIBRARY.contains(type))
            .filter(type -> released.contains(ApiSignatures.lineFor(type, type.toGenericString())))
            .flatMap(
                type ->
                    Arrays.stream(type.getMethods())
                        .filter(method -> Modifier.isAbstract(method.getModifiers()))
                        .filter(method -> method.getDefaultValue() == null)
                        .filter(
                            method ->
                                !method
                                    .getDeclaringClass()
                                    .getName()
                                    .startsWith("java.lang.annotation"))
                        .map(method -> ApiSignatures.lineFor(type, ApiSignatures.describe(method))))
            .toList();

    assertThat(required).isNotEmpty().filteredOn(line -> !released.contains(line)).isEmpty();
  }
}
