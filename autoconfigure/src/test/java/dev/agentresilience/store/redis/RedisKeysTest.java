package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;

class RedisKeysTest {

  @Property(tries = 300, seed = "1")
  void anEscapedPrefixIsPlainAndStandsForOnePrefixOnly(
      @ForAll @Chars({'{', '}', ':', '*', '%', '+', ' ', '7', 'B', 'é', '\n'}) String prefix) {
    String escaped = new RedisKeys(prefix).prefix();

    assertThat(escaped).matches("[A-Za-z0-9_.%+-]*");
    assertThat(URLDecoder.decode(escaped, StandardCharsets.UTF_8)).isEqualTo(prefix);
  }
}
