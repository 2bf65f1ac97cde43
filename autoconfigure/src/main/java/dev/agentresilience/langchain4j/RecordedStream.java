package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.Turn;
import dev.agentresilience.journal.RecordedAnswer;
import dev.agentresilience.store.StoreFailures;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.CompleteToolCall;
import dev.langchain4j.model.chat.response.PartialThinking;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * One streamed answer of a recorded conversation. Chunks pass as they come, but complete tool calls
 * wait until the answer is recorded, since an AI service may start a tool as soon as it gets one.
 */
final class RecordedStream extends PartialEvents implements StreamingHandle {
  private final ServiceCall call;
  private final List<CompleteToolCall> held = new CopyOnWriteArrayList<>();
  private final AtomicBoolean hasModelEnded = new AtomicBoolean();

  /** Null unless the model is asked. */
  private volatile @Nullable Turn turn;

  private volatile @Nullable StreamingHandle connection;
  private volatile boolean cancelled;

  private RecordedStream(ServiceCall call, StreamingChatResponseHandler caller) {
    super(caller);
    this.call = call;
  }

  /** The model makes the request, and reports to the handler that it is given. */
  static RecordedStream start(
      ServiceCall call,
      StreamingChatResponseHandler caller,
      Consumer<StreamingChatResponseHandler> model) {
    RecordedStream stream = new RecordedStream(call, caller);
    stream.later(() -> stream.begin(model));
    return stream;
  }

  private void begin(Consumer<StreamingChatResponseHandler> model) {
    Turn next = StoreFailures.await(call.conversation().nextTurn());
    RecordedAnswer recorded = next.recorded();
    if (recorded != null) {
      replay(call.answers().read(recorded));
      return;
    }
    turn = next;
    if (cancelled) {
      cancel();
    } else {
      model.accept(this);
    }
  }

  private void replay(ChatResponse answer) {
    AiMessage message = answer.aiMessage();
    if (StringUtils.hasLength(message.thinking())) {
      onPartialThinking(new PartialThinking(message.thinking()));
    }
    if (message.text() != null) {
      onPartialResponse(message.text());
    }
    for (ToolExecutionRequest request : message.toolExecutionRequests()) {
      held.add(new CompleteToolCall(held.size(), request));
    }
    finish(answer);
  }

  @Override
  StreamingHandle callersHandle() {
    return this;
  }

  /** As in LangChain4j, what a callback throws goes to the handler, and the stream goes on. */
  @Override
  void forward(String text, @Nullable StreamingHandle handle, Runnable callback) {
    if (handle != null) {
      connection = handle;
    }
    if (cancelled) {
      cancel();
      return;
    }
    try {
      callback.run();
    } catch (RuntimeException callersOwn) {
      caller.onError(callersOwn);
    }
  }

  @Override
  public void onCompleteToolCall(CompleteToolCall complete) {
    held.add(complete);
  }

  @Override
  public void onCompleteResponse(ChatResponse answer) {
    if (!hasModelEnded.getAndSet(true)) {
      later(() -> record(answer));
    }
  }

  private void record(ChatResponse answer) {
    Turn asked = Objects.requireNonNull(turn);
    RecordedAnswer own = call.answers().write(answer);
    if (!StoreFailures.await(asked.record(own)).equals(own)) {
      throw asked.lost();
    }
    finish(answer);
  }

  private void finish(ChatResponse answer) {
    if (!cancelled) {
      call.noteAnswer(answer);
      held.forEach(caller::onCompleteToolCall);
      caller.onCompleteResponse(answer);
    }
  }

  @Override
  public void onError(Throwable failure) {
    failTurn(failure);
    caller.onError(failure);
  }

  private void failTurn(Throwable failure) {
    Turn asked = turn;
    if (asked != null && !hasModelEnded.getAndSet(true)) {
      asked.failed(failure);
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
    failTurn(new CancellationException("The stream was cancelled"));
    StreamingHandle handle = connection;
    if (handle != null) {
      handle.cancel();
    }
  }

  @Override
  public boolean isCancelled() {
    return cancelled;
  }

  private void later(Runnable work) {
    var unused =
        call.onOwnThread(
            () -> {
              try {
                work.run();
              } catch (RuntimeException | Error failure) {
                onError(failure);
              }
              return true;
            });
  }
}
