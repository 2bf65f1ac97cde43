package dev.agentresilience.call.stage;

import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Step;
import dev.agentresilience.scope.Account;
import dev.agentresilience.scope.DomainScopes;
import dev.agentresilience.scope.OwnCredentials;

/** Gives a call its tenant's share of the domain, and the state of its own credentials. */
public final class ScopeStage implements CallStage {

  @Override
  public boolean isInstant() {
    return true;
  }

  @Override
  public Step enter(Call call) {
    DomainScopes scopes = call.domain().scopes();
    DomainScopes.Use use =
        scopes.use(scopes.isUsed() ? call.tenant() : null, call.invocation().credentials());
    if (use != null) {
      call.narrowTo(use.share());
      call.onExit(
          (same, result) -> {
            use.close();
            Account account = use.share().account();
            if (account != null
                && call.invocation().model() != null
                && result instanceof CallResult.Failed failed
                && failed.failure().failure() instanceof Throwable thrown) {
              OwnCredentials.mark(thrown, account);
            }
            return call.finish(result);
          });
    }
    return call.proceed();
  }
}
