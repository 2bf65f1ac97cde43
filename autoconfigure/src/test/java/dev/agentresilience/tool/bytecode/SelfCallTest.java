package dev.agentresilience.tool.bytecode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;

class SelfCallTest {
  @RegisterExtension final Apps apps = new Apps();

  static class Refunds {
    @AgentTask
    public void settle(String order) {
      refund(order);
    }

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public void refund(String order) {}
  }

  private List<Mistake> mistakesOf(Class<?>... beans) {
    App app = apps.of(beans);
    MistakesException failed = catchThrowableOfType(MistakesException.class, app::start);
    assertThat(failed).as("start-up fails").isNotNull();
    return failed.mistakes();
  }

  @Test
  void aTaskThatCallsAnEffectOfItsOwnBeanFailsStartUp() {
    assertThat(mistakesOf(Refunds.class))
        .singleElement()
        .satisfies(
            mistake -> {
              assertThat(mistake.where()).contains("Refunds.settle, line");
              assertThat(mistake.cause()).contains("Refunds.refund(String)");
              assertThat(mistake.fix()).contains("another bean", "@Lazy");
            });
  }

  interface Paying<T> {
    void pay(T order);

    default void inADefaultMethod(T order) {
      pay(order);
    }
  }

  abstract static class Base<T> implements Paying<T> {
    void inASuperclassThroughABridge(T order) {
      pay(order);
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public void wipe(long disk, double share) {}
  }

  record Helper(Paying<String> payer) {
    void inAHelperThatWasGivenThis() {
      payer.pay("a");
    }
  }

  static class Wrong extends Base<String> {
    private final Wrong me = this;

    @Override
    @AgentTool(effect = Effect.KEYED, key = "#order")
    public void pay(String order) {}

    Runnable inALambda(String order) {
      return () -> pay(order);
    }

    Consumer<String> byAMethodReference() {
      return this::pay;
    }

    class Inner {
      void inAnInnerClass() {
        pay("a");
      }
    }

    Object makesThem() {
      return List.of(
          new Inner(),
          new Helper(this),
          new Runnable() {
            @Override
            public void run() {
              pay("a");
            }
          });
    }

    @SuppressWarnings("unchecked")
    void throughAFieldAndACast() {
      ((Paying<String>) (Object) me).pay("a");
    }

    void throughSuper() {
      super.wipe(1, 1);
    }

    void amongBranchesAndArithmetic(long[] sizes, int kind) {
      Wrong target = this;
      for (long size : sizes) {
        try {
          sizes[kind] += size << 2;
        } catch (RuntimeException outside) {
          target.wipe(
              switch (kind) {
                case 1 -> sizes[0]++ ^ -size;
                case 1_000 -> (long) (kind * 1.5f) % sizes.length;
                default -> size > 2L ? size : kind;
              },
              size / 2.0 >= kind ? (new double[2][3])[1][0] : (char) kind);
        }
      }
    }
  }

  @Test
  void soDoesEveryOtherWayToCallItOnThis() {
    assertThat(mistakesOf(Wrong.class))
        .extracting(mistake -> mistake.where().replaceAll(".*\\.(\\w+), line \\d+", "$1"))
        .containsExactlyInAnyOrder(
            "inADefaultMethod",
            "inASuperclassThroughABridge",
            "inAHelperThatWasGivenThis",
            "inALambda",
            "byAMethodReference",
            "inAnInnerClass",
            "run",
            "throughAFieldAndACast",
            "throughSuper",
            "amongBranchesAndArithmetic");
  }

  static class Ledger {
    private final List<String> paid = new ArrayList<>();

    @AgentTool(effect = Effect.ONCE, key = "#order")
    public void pay(String order) {
      paid.add(order);
    }

    void payAll() {
      pay("overridden");
    }

    List<String> paid() {
      return paid;
    }
  }

  static class Right extends Ledger implements Consumer<String> {
    @Autowired @Lazy private Right self = this;
    @Autowired private ObjectProvider<Right> provider;
    private Right bySetter = this;

    @Autowired
    void setProxy(@Lazy Right proxy) {
      bySetter = proxy;
    }

    @Override
    public void pay(String order) {
      super.pay(order);
    }

    @Override
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public void accept(String order) {}

    void pay(int overloaded) {}

    @AgentTool(effect = Effect.NONE)
    public String look() {
      return "a";
    }

    @Override
    void payAll() {
      synchronized (this) {
        pay(1);
      }
      Right inTheLocksSlot = self;
      inTheLocksSlot.pay(look());
      bySetter.pay(this.look());
      provider.getObject().pay("a");
      List.of("a", "b").forEach(self::pay);
      List.of("b").forEach(order -> self.pay(order));
    }
  }

  @Test
  void aCallThroughTheBeansOwnProxyIsFineAndSoIsOneOfAToolWithNoEffect() {
    Right bean = apps.of(Right.class).start().get(Right.class);

    bean.payAll();

    assertThat(bean.paid()).containsExactly("a", "b");
  }

  @Test
  void anObjectMadeWithNewCanBeCalledBesideARunningApplication() {
    apps.of(Right.class).start();
    Right plain = new Right();

    plain.pay("a");
    plain.pay("a");

    assertThat(plain.paid()).containsExactly("a", "a");
  }
}
