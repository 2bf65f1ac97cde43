package dev.agentresilience.springai.resume;

import static dev.agentresilience.springai.resume.DeferredMemory.questionsIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.agent.ChatPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.UserMessage;

/** What a stored conversation is found by. A change to it loses every run that is under way. */
class StoredIdentityTest {
  private static final List<Message> CHAT =
      List.of(new UserMessage("Hello"), new AssistantMessage("Hi"), new UserMessage("Refund k4"));

  @Test
  void aQuestionAndAPlaceInAChatKeepTheirForm() {
    assertThat(Questions.digest(CHAT) + "|" + ChatPosition.endOf(questionsIn(CHAT)))
        .isEqualTo("EQyBjespqmmpcU_tHX9rR7vRB3K8C1dMCtjTda6ohp0|2 t3gT-_ 5O1IxD");
  }

  @Test
  void aPlaceIsFoundAgainWhileAQuestionBeforeItIsLeft() {
    Random random = new Random(12);
    for (int round = 0; round < 500; round++) {
      List<Message> chat = new ArrayList<>();
      int before = 1 + random.nextInt(20);
      addTurns(chat, before, random);
      int end = chat.size();
      ChatPosition place = ChatPosition.parse(ChatPosition.endOf(questionsIn(chat)).toString());
      addTurns(chat, random.nextInt(20), random);
      int dropped = 0;
      for (int turns = random.nextInt(before + 1); turns > 0; turns--) {
        dropped = ChatPosition.nextQuestion(questionsIn(chat), dropped + 1);
      }

      assertThat(place.indexIn(questionsIn(chat.subList(dropped, chat.size()))))
          .isEqualTo(dropped == end ? -1 : end - dropped);
    }
  }

  private static void addTurns(List<Message> chat, int turns, Random random) {
    for (int turn = 0; turn < turns; turn++) {
      chat.add(new UserMessage("Question " + chat.size()));
      random.ints(random.nextInt(3)).forEach(each -> chat.add(new AssistantMessage("Yes")));
    }
  }
}
