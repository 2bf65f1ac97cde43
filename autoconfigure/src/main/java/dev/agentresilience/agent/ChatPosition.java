package dev.agentresilience.agent;

import dev.agentresilience.store.Digests;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A place in a chat that is found again after messages were added at its end and dropped at its
 * beginning. It goes by the user's messages, since answers may be replaced and tool calls not kept.
 * A chat is given as one entry a message, which holds the text where that is the user's.
 *
 * @param questions how many messages of the user lay before it
 * @param last short digests of the last of those
 */
public record ChatPosition(int questions, List<String> last) {
  private static final int KEPT = 8;
  private static final int DIGEST_LENGTH = 6;

  public static ChatPosition endOf(List<Optional<String>> chat) {
    int[] asked = questionsIn(chat);
    return new ChatPosition(asked.length, lastDigests(chat, asked, asked.length));
  }

  public static ChatPosition parse(String text) {
    List<String> words = List.of(text.split(" ", -1));
    return new ChatPosition(Integer.parseInt(words.get(0)), words.subList(1, words.size()));
  }

  public boolean isAtBeginning() {
    return questions == 0;
  }

  /** The index of the first message after it; -1 if all that lay before it is gone. */
  public int indexIn(List<Optional<String>> chat) {
    if (isAtBeginning()) {
      return nextQuestion(chat, 0);
    }
    int[] asked = questionsIn(chat);
    for (int count = Math.min(questions, asked.length); count > 0; count--) {
      List<String> found = lastDigests(chat, asked, count);
      if (found.equals(last.subList(last.size() - found.size(), last.size()))) {
        return nextQuestion(chat, asked[count - 1] + 1);
      }
    }
    return -1;
  }

  /** The index of the user's next message from there on, or else the chat's length. */
  public static int nextQuestion(List<Optional<String>> chat, int from) {
    return IntStream.range(from, chat.size())
        .filter(index -> chat.get(index).isPresent())
        .findFirst()
        .orElse(chat.size());
  }

  private static int[] questionsIn(List<Optional<String>> chat) {
    return IntStream.range(0, chat.size()).filter(index -> chat.get(index).isPresent()).toArray();
  }

  private static List<String> lastDigests(List<Optional<String>> chat, int[] asked, int count) {
    return IntStream.range(Math.max(0, count - KEPT), count)
        .mapToObj(each -> Digests.id(chat.get(asked[each]).orElseThrow()))
        .map(digest -> digest.substring(0, DIGEST_LENGTH))
        .toList();
  }

  @Override
  public String toString() {
    return (questions + " " + String.join(" ", last)).strip();
  }
}
