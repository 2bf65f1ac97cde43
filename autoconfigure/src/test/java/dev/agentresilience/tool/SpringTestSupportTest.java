package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;
import org.springframework.test.util.AopTestUtils;

/** What the manual says of an application's own tests. */
@SpringJUnitConfig
@DirtiesContext
@TestPropertySource(properties = "agent.resilience.defaults.retry.initial-delay=0")
class SpringTestSupportTest {
  @MockitoBean Orders orders;
  @MockitoBean Refunds refunds;
  @MockitoBean Mail mail;
  @MockitoSpyBean Prices spied;
  @Autowired Prices prices;

  @Configuration(proxyBeanMethods = false)
  @Import({Orders.class, Prices.class})
  @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
  static class Slice {}

  static class Orders {
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public String order(String id) {
      return "real";
    }
  }

  interface Refunds {
    @AgentTool(effect = Effect.ONCE, key = "#id", ignoreArguments = "note")
    String refund(String id, String note);
  }

  interface Mail {
    @AgentTool(effect = Effect.NONE, tokens = "#text", fallback = "draft")
    String send(String text);

    default String draft(String text) {
      return text;
    }
  }

  static class Prices {
    @AgentTool(effect = Effect.NONE)
    public String price(String sku) {
      return "real";
    }
  }

  @Test
  void aMockIsNotGuarded() {
    when(orders.order("1")).thenReturn("first", "second");
    when(refunds.refund("1", "")).thenReturn("first", "second");
    when(mail.send("1")).thenReturn("sent");

    assertThat(orders.order("1") + " " + orders.order("1")).isEqualTo("first second");
    assertThat(refunds.refund("1", "") + " " + refunds.refund("1", "")).isEqualTo("first second");
    assertThat(mail.send("1")).isEqualTo("sent");
  }

  @Test
  void aSpyIsInsideTheGuard() {
    Prices spy = AopTestUtils.getUltimateTargetObject(spied);
    doThrow(new TransientToolException("down")).doCallRealMethod().when(spy).price("a");

    assertThat(prices.price("a")).isEqualTo("real");

    verify(spy, times(2)).price("a");
  }
}
