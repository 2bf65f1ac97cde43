package dev.agentresilience.tool.bytecode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.tool.listed.ModelTools;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.model.chat.listener.ChatModelListener;
import dev.langchain4j.service.AiServices;
import java.net.URL;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;

class BytecodeCheckTest {
  @RegisterExtension final Apps apps = new Apps();

  static class Desk implements ChatModelListener {
    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public void refund(String order) {}

    Object assistant() {
      return AiServices.builder(Runnable.class).tools(this).build();
    }

    Object question() {
      return new Prompt("Which order?");
    }
  }

  @Test
  void noLibraryIsReadForSharingAnInterfaceOrTheStartOfAPackage() {
    Set<String> read = new HashSet<>();
    DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    beans.setBeanClassLoader(
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          public URL getResource(String name) {
            read.add(name);
            return super.getResource(name);
          }
        });

    AutoConfigurationPackages.register(beans, "org.springframework.samples.petclinic");
    ModelTools tools = apps.of(Desk.class).start().get(ModelTools.class);

    assertThat(BytecodeCheck.mistakes(beans, List.of(Desk.class), tools, true)).isEmpty();
    assertThat(read)
        .anyMatch(file -> file.endsWith("$Desk.class"))
        .allMatch(file -> file.startsWith("dev/agentresilience/"));
  }
}
