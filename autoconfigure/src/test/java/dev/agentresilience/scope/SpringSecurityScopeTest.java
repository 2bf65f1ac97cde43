package dev.agentresilience.scope;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Tools;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;

/** Runs the manual's example. */
class SpringSecurityScopeTest {
  private static final List<String> SEEN = new CopyOnWriteArrayList<>();
  @RegisterExtension final Apps apps = new Apps();

  interface Subscriptions {
    String planOf(String user);
  }

  static class Example {
    @Bean
    AgentScope tenants(UserDetailsService users, Subscriptions subscriptions) {
      return new AgentScope() {
        @Override
        public String current() {
          Authentication user = SecurityContextHolder.getContext().getAuthentication();
          return user == null || user instanceof AnonymousAuthenticationToken
              ? null
              : user.getName();
        }

        @Override
        public AutoCloseable open(String scope) {
          UserDetails user = users.loadUserByUsername(scope);
          SecurityContext before = SecurityContextHolder.getContext();
          SecurityContextHolder.setContext(
              new SecurityContextImpl(
                  UsernamePasswordAuthenticationToken.authenticated(
                      user, null, user.getAuthorities())));
          return () -> SecurityContextHolder.setContext(before);
        }

        @Override
        public String planOf(String scope) {
          return subscriptions.planOf(scope);
        }
      };
    }
  }

  public static class Jobs {
    @AgentTask
    public void report() {
      Authentication user = SecurityContextHolder.getContext().getAuthentication();
      SEEN.add(user.getName() + AuthorityUtils.authorityListToSet(user.getAuthorities()));
    }
  }

  @AfterEach
  void signOut() {
    SecurityContextHolder.clearContext();
  }

  private static void signIn(Authentication user) {
    SecurityContextHolder.setContext(new SecurityContextImpl(user));
  }

  @Test
  void aUserHasThePlansShareAndATaskRunsAsThatUser() throws Exception {
    App app =
        apps.of(Example.class, Jobs.class, Tools.class)
            .bean(
                UserDetailsService.class,
                name -> User.withUsername(name).password("").roles("USER").build())
            .bean(Subscriptions.class, user -> user.equals("ann") ? "gold" : null)
            .domain("service", "per-scope.rate-limit.requests=1/h", "rate-limit.max-wait=0")
            .settings(
                "plans.gold.domains.service.rate-limit.requests=3/h", "scheduler.enabled=true")
            .start();
    Tools tools = app.get(Tools.class);
    AgentTasks tasks = app.get(AgentTasks.class);

    signIn(new TestingAuthenticationToken("ann", ""));
    assertThat(ScopesFixture.admitted(tools, 9)).isEqualTo(3);
    tasks.submit("report", "monthly", null);
    signIn(new TestingAuthenticationToken("bob", ""));
    assertThat(ScopesFixture.admitted(tools, 9)).isEqualTo(1);
    assertThat(tasks.find("monthly")).isEmpty();
    signIn(
        new AnonymousAuthenticationToken(
            "key", "anonymous", AuthorityUtils.createAuthorityList("NONE")));
    assertThat(app.get(AgentScope.class).current()).isNull();

    await().until(() -> !SEEN.isEmpty());
    assertThat(SEEN).containsExactly("ann[ROLE_USER]");
  }
}
