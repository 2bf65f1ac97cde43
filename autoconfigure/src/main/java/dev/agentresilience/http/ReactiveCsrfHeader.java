package dev.agentresilience.http;

import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * What {@link CsrfHeader} gives a page, under WebFlux. An endpoint cannot see the exchange there,
 * so the header's name and the token travel in a header of one path's response.
 */
public record ReactiveCsrfHeader(String path) implements WebFilter {
  private static final String TOKEN = "org.springframework.security.web.server.csrf.CsrfToken";

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    if (exchange.getRequest().getPath().pathWithinApplication().value().equals(path)
        && exchange.getAttribute(TOKEN) instanceof Mono<?> token) {
      return token
          .doOnNext(value -> addHeader(exchange.getResponse().getHeaders(), value))
          .then(chain.filter(exchange));
    }
    return chain.filter(exchange);
  }

  private static void addHeader(HttpHeaders response, Object token) {
    CsrfHeader.of(token).forEach((name, value) -> response.set("Csrf-Header", name + " " + value));
  }
}
