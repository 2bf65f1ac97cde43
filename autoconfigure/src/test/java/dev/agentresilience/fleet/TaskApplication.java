package dev.agentresilience.fleet;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/**
 * A child JVM that works on tasks: one Spring Boot application on Redis and one on PostgreSQL. It
 * ends when its standard input closes, as it does when the parent dies.
 */
public final class TaskApplication {

  private TaskApplication() {}

  /** The first argument lists the types of store, and the others are properties. */
  public static void main(String[] arguments) {
    String[] properties = Arrays.copyOfRange(arguments, 1, arguments.length);
    try {
      for (String store : arguments[0].split(",", -1)) {
        start(store, properties, Work.class, Steps.class, Witness.class)
            .getBean(Witness.class)
            .tell("ready", "-");
      }
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException | RuntimeException | LinkageError failure) {
      failure.printStackTrace(System.err);
      System.exit(1);
    }
    System.exit(0);
  }

  public static ConfigurableApplicationContext start(
      String store, String[] properties, Class<?>... beans) {
    return new SpringApplicationBuilder(store.equals("redis") ? OnRedis.class : Common.class)
        .sources(beans)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .logStartupInfo(false)
        .registerShutdownHook(false)
        .properties(properties)
        .properties("agent.resilience.store.type=" + store)
        .run();
  }

  /** The child's side of a ledger, such as {@link TaskLedger}. */
  public static class Witness {
    private final int port;
    private final String store;

    Witness(
        @Value("${witness.port}") int port, @Value("${agent.resilience.store.type}") String store) {
      this.port = port;
      this.store = store;
    }

    public String tell(String verb, String subject) throws IOException {
      try (Dialogue ledger = new Dialogue(new Socket(InetAddress.getLoopbackAddress(), port))) {
        ledger.say(verb + " " + store + " " + subject + " " + ProcessHandle.current().pid());
        return ledger.hear();
      }
    }
  }

  /** One effect by key and one by run that can be looked up, and one that cannot. */
  static class Steps {
    private final Witness witness;

    Steps(Witness witness) {
      this.witness = witness;
    }

    @AgentTool(effect = Effect.ONCE, key = "#effect", reconcile = "find")
    public String reserve(String effect) throws IOException {
      return witness.tell("apply", effect);
    }

    @AgentTool(effect = Effect.ONCE, reconcile = "find")
    public String charge(String effect) throws IOException {
      return witness.tell("apply", effect);
    }

    @AgentTool(effect = Effect.ONCE)
    public String confirm(String effect) throws IOException {
      return witness.tell("apply", effect);
    }

    Reconciliation<String> find(String effect) throws IOException {
      return witness.tell("find", effect).equals("0")
          ? Reconciliation.notApplied()
          : Reconciliation.applied("found");
    }
  }

  static class Work {
    private final Steps steps;
    private final Witness witness;

    Work(Steps steps, Witness witness) {
      this.steps = steps;
      this.witness = witness;
    }

    /** The ledger says after how many effects this attempt fails, if it does. */
    @AgentTask
    public void order(String id) throws IOException {
      String failAfter = witness.tell("enter", id);
      try {
        failIf(failAfter.equals("0"));
        steps.reserve(id + "/1");
        failIf(failAfter.equals("1"));
        steps.charge(id + "/2");
        failIf(failAfter.equals("2"));
        steps.confirm(id + "/3");
        failIf(failAfter.equals("3"));
      } finally {
        witness.tell("leave", id);
      }
    }

    @AgentTask
    public void tick() throws IOException {
      witness.tell("tick", "-");
    }

    @AgentTask
    public void stubborn() {
      failIf(true);
    }

    private static void failIf(boolean fail) {
      if (fail) {
        throw new IllegalStateException("planned");
      }
    }
  }

  @ImportAutoConfiguration({AopAutoConfiguration.class, AgentResilienceAutoConfiguration.class})
  static class Common {}

  @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
  @Import(Common.class)
  static class OnRedis {}
}
