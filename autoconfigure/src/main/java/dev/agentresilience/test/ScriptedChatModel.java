package dev.agentresilience.test;

import dev.agentresilience.test.script.ProviderException;
import dev.agentresilience.test.script.Script;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.util.Assert;
import tools.jackson.databind.json.JsonMapper;

/**
 * What every chat model of an {@link AgentTest} answers, under Spring AI and LangChain4j. It is a
 * bean, and empty at the start of each test.
 *
 * <p>A script is a row of conversations, each of which ends with an {@link #answer}. A new question
 * gets the next conversation. A request gets the turn that follows its last tool call, so a retry
 * or a restart does not move the script on. A request that it has no turn for fails the test.
 */
public final class ScriptedChatModel {

  private final Script script;

  ScriptedChatModel(Script script) {
    this.script = script;
  }

  /**
   * Begins a conversation for the requests whose question or system prompt contains this text, in
   * whichever order they come.
   */
  public ScriptedChatModel when(String text) {
    Assert.hasLength(text, "The text must not be empty");
    script.when(text);
    return this;
  }

  /** Adds a turn that calls a tool. The arguments are sent as JSON. */
  public ScriptedChatModel callTool(String tool, Map<String, ?> arguments) {
    script.callTool(tool, arguments);
    return this;
  }

  /** Adds a call to the last turn, so that one answer holds several. */
  public ScriptedChatModel andCallTool(String tool, Map<String, ?> arguments) {
    script.andCallTool(tool, arguments);
    return this;
  }

  /** Has the last call word this text argument differently each time that it is asked for. */
  public ScriptedChatModel reword(String argument) {
    script.reword(argument);
    return this;
  }

  /** Ends the conversation with this text. */
  public ScriptedChatModel answer(String text) {
    script.answer(text);
    return this;
  }

  /** Ends the conversation with this value as JSON. */
  public ScriptedChatModel answerJson(Object value) {
    return answer(JsonMapper.shared().writeValueAsString(value));
  }

  /** Sets the usage that the last turn reports. The default is a token for four characters. */
  public ScriptedChatModel tokens(int input, int output) {
    Assert.isTrue(input >= 0 && output >= 0, "Tokens must not be negative");
    script.tokens(input, output);
    return this;
  }

  /**
   * Has one request for the next turn throw this. Like each failure below, it lasts if the script
   * ends with it.
   */
  public ScriptedChatModel fail(RuntimeException failure) {
    script.fail(() -> failure);
    return this;
  }

  /** Has one request for the next turn get this HTTP status, such as 401, 500 or 529. */
  public ScriptedChatModel fail(int status) {
    Assert.isTrue(status >= 400 && status < 600, "The status must be from 400 to 599");
    script.fail(() -> new ProviderException(status, null));
    return this;
  }

  /** Has one request for the next turn get a 429 that asks for this wait. */
  public ScriptedChatModel throttle(Duration retryAfter) {
    script.fail(() -> new ProviderException(429, retryAfter));
    return this;
  }

  /** Has one request for the next turn lose its connection; a stream, after half of its text. */
  public ScriptedChatModel breakOff() {
    script.breakOff();
    return this;
  }

  /** Has one request for the next turn succeed with no text and no tool call. */
  public ScriptedChatModel answerNothing() {
    script.answerNothing();
    return this;
  }

  /** How many requests have reached it in this test, or in this case of a sweep. */
  public int requests() {
    return prompts().size();
  }

  /** Those requests, oldest first, with a line such as {@code TOOL: 900} for each message. */
  public List<String> prompts() {
    return script.prompts();
  }
}
