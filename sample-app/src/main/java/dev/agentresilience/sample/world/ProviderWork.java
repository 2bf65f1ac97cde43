package dev.agentresilience.sample.world;

import com.sun.net.httpserver.HttpExchange;
import dev.agentresilience.sample.provider.Provider;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.EnumSet;
import java.util.Set;

/** A simulated provider of models as one of the world's services. */
record ProviderWork(Provider provider) implements Work {

  @Override
  public Reply answer(HttpExchange request) throws IOException {
    return reply(provider.answer(bodyOf(request), false));
  }

  @Override
  public Set<Fault> faults() {
    return EnumSet.allOf(Fault.class);
  }

  @Override
  public Reply answer(HttpExchange request, Fault fault) throws IOException {
    String body = bodyOf(request);
    return reply(
        switch (fault) {
          case DOWN -> provider.overloaded();
          case THROTTLE -> provider.throttle(1);
          case NO_CREDIT -> provider.noCredit();
          case BAD_ANSWER, LOSE_REPLY -> provider.answer(body, fault == Fault.BAD_ANSWER);
        });
  }

  private static String bodyOf(HttpExchange request) throws IOException {
    return new String(request.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
  }

  private static Reply reply(Provider.Answer answer) {
    return new Reply(answer.status(), answer.headers(), answer.body());
  }
}
