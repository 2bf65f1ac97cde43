package dev.agentresilience.actuate;

import dev.agentresilience.store.OperatorNames;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Who acts.
 *
 * @param authenticated false for a name that the request merely gave
 */
record Operator(String name, boolean authenticated) {
  Operator {
    OperatorNames.checkName(name);
  }

  static Operator of(@Nullable Principal user, @Nullable String given, String unnamed) {
    return user != null
        ? new Operator(user.getName(), true)
        : new Operator(StringUtils.hasText(given) ? given : unnamed, false);
  }
}
