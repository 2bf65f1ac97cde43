package dev.agentresilience.sample.world;

import com.sun.net.httpserver.HttpExchange;
import dev.agentresilience.sample.agent.Order;
import dev.agentresilience.sample.agent.Quote;
import dev.agentresilience.sample.agent.Reporter.Report;
import dev.agentresilience.sample.provider.Provider;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * The four services and the two providers of models. They keep nothing over a restart, and
 * de-duplicate no order.
 */
public final class World implements AutoCloseable {
  private static final Map<String, Long> CENTS =
      Map.of("BOLT-M8", 40L, "NUT-M8", 12L, "WASHER-M8", 5L, "HINGE-80", 350L);
  private static final Map<String, Integer> UNITS =
      Map.of("BOLT-M8", 5_000, "NUT-M8", 8_000, "WASHER-M8", 20_000, "HINGE-80", 12);
  private static final int STOCK_REQUESTS_A_SECOND = 10;
  private static final int MAX_ORDERS = 100_000;

  private final Queue<Order> placed = new ConcurrentLinkedQueue<>();
  private final Deque<Long> stockRequestNanos = new ArrayDeque<>();
  private final Service catalog;
  private final Service stock;
  private final Service orders;
  private final Service reports;
  private final Service anthropic;
  private final Service openAi;
  private volatile @Nullable Report latestReport;

  World() throws IOException {
    catalog = new Service("/prices/", request -> Reply.of(CENTS.get(lastSegment(request))));
    stock = new Service("/stock/", this::countStock);
    orders =
        new Service(
            "/orders",
            request ->
                request.getRequestMethod().equals("POST")
                    ? place(request)
                    : Reply.of(ordersFor(lastSegment(request))));
    reports = new Service("/reports/latest", this::keepReport);
    anthropic = new Service("/v1/messages", new ProviderWork(Provider.anthropic()));
    openAi = new Service("/v1/chat/completions", new ProviderWork(Provider.openAi()));
  }

  public Service catalog() {
    return catalog;
  }

  public Service stock() {
    return stock;
  }

  public Service orders() {
    return orders;
  }

  public Service reports() {
    return reports;
  }

  public @Nullable Report latestReport() {
    return latestReport;
  }

  public Service anthropic() {
    return anthropic;
  }

  public Service openAi() {
    return openAi;
  }

  Map<String, Service> services() {
    return new TreeMap<>(
        Map.of(
            "catalog",
            catalog,
            "stock",
            stock,
            "orders",
            orders,
            "reports",
            reports,
            "anthropic",
            anthropic,
            "openai",
            openAi));
  }

  /** What both providers have counted, whatever they answered. */
  public long modelRequests() {
    return Stream.of(anthropic, openAi)
        .flatMap(provider -> provider.counts().values().stream())
        .mapToLong(Long::longValue)
        .sum();
  }

  /** The orders that were really placed for a quote since the start. */
  public List<Order> ordersFor(String quoteId) {
    return placed.stream().filter(order -> order.quoteId().equals(quoteId)).toList();
  }

  /** Forgets the orders, and the requests that count for the stock service's limit. */
  public void reset() {
    placed.clear();
    synchronized (stock) {
      stockRequestNanos.clear();
    }
  }

  private Reply countStock(HttpExchange request) {
    long now = System.nanoTime();
    stockRequestNanos.removeIf(then -> now - then >= TimeUnit.SECONDS.toNanos(1));
    if (stockRequestNanos.size() >= STOCK_REQUESTS_A_SECOND) {
      return Reply.TOO_MANY;
    }
    stockRequestNanos.add(now);
    return Reply.of(UNITS.get(lastSegment(request)));
  }

  private Reply place(HttpExchange request) {
    if (placed.size() >= MAX_ORDERS) {
      return Reply.json(403, "the order book is full");
    }
    Quote quote = JsonMapper.shared().readValue(request.getRequestBody(), Quote.class);
    // Random, so that a number from before a restart is not given out again.
    Order order = new Order("PO-%08X".formatted(ThreadLocalRandom.current().nextInt()), quote.id());
    placed.add(order);
    return Reply.json(201, order);
  }

  private Reply keepReport(HttpExchange request) {
    latestReport = JsonMapper.shared().readValue(request.getRequestBody(), Report.class);
    return Reply.of(latestReport);
  }

  private static String lastSegment(HttpExchange request) {
    String path = request.getRequestURI().getPath();
    return path.substring(path.lastIndexOf('/') + 1);
  }

  @Override
  public void close() {
    services().values().forEach(Service::close);
  }
}
