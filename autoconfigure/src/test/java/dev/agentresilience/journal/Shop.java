package dev.agentresilience.journal;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Tools that note what really ran. The effects have no key, so a reworded call is a new one. */
public class Shop {

  private final List<String> ran = new CopyOnWriteArrayList<>();
  private final Map<String, RuntimeException> failures = new ConcurrentHashMap<>();

  public long count(String tool) {
    return ran.stream().filter(call -> call.startsWith(tool + " ")).count();
  }

  public List<String> ran() {
    return ran;
  }

  public void failOnce(String tool, RuntimeException failure) {
    failures.put(tool, failure);
  }

  public void reset() {
    ran.clear();
    failures.clear();
  }

  public String lookup(String words) {
    return run("lookup", words);
  }

  @AgentTool(domain = "shop", effect = Effect.NONE)
  public String stock(String words) {
    return run("stock", words);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE)
  public String refund(String words) {
    return run("refund", words);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE, approveWhen = "true")
  public String ship(String words) {
    return run("ship", words);
  }

  @AgentTool(domain = "shop", effect = Effect.NONE, approveWhen = "true")
  public String reveal(String words) {
    return run("reveal", words);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE, undo = "unbook")
  public String book(String words) {
    return run("book", words);
  }

  void unbook(String words) {
    run("unbook", words);
  }

  private synchronized String run(String tool, String words) {
    RuntimeException failure = failures.remove(tool);
    if (failure != null) {
      throw failure;
    }
    ran.add(tool + " " + words);
    return tool + " result " + ran.size();
  }
}
