package dev.agentresilience.effect.arguments;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.UrlResource;
import org.springframework.http.HttpHeaders;
import org.springframework.util.MimeType;

@SuppressWarnings({"UnusedVariable", "UnusedMethod", "EffectivelyPrivate"}) // Their code is read.
class CachedFieldsTest {
  static final class Caching {
    private String text;
    private String upper;
    private int length = -1;
    private Integer boxed;
    private volatile List<String> words;
    private boolean counted;
    private long count;

    void setText(String text) {
      this.text = text;
      upper = null;
    }

    String upper() {
      if (upper == null) {
        upper = "<" + text + ">";
      }
      return upper;
    }

    int length() {
      int known = length;
      if (known < 0) {
        known = length = text.length();
      }
      return known;
    }

    int boxed() {
      if (boxed == null) {
        boxed = length();
      }
      return boxed;
    }

    List<String> words() {
      if (words == null) {
        synchronized (this) {
          if (words == null) {
            words = List.of(text.split(" ", -1));
          }
        }
      }
      return words;
    }

    long count() {
      if (!counted) {
        count = text.lines().count();
        counted = true;
      }
      return count;
    }
  }

  static final class HashedAtOnce {
    private final DayOfWeek day;
    private final int hash;

    HashedAtOnce(DayOfWeek day) {
      this.day = day;
      hash = Objects.hashCode(day);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof HashedAtOnce that && day == that.day;
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  static final class Stateful {
    private int capacity;
    private String given;
    private String boundByReflection;
    private String defaulted;
    private String built;
    private List<String> lines;
    private int tries;
    private boolean confirmed;
    private String parsed;

    Stateful(String given) {
      this.given = given;
    }

    static final class Builder {
      Stateful with(String text) {
        Stateful made = new Stateful(text);
        made.built = text;
        return made;
      }
    }

    void setDefaulted(String text) {
      defaulted = text;
    }

    String defaulted() {
      if (defaulted == null) {
        defaulted = given.trim();
      }
      return defaulted;
    }

    String built() {
      if (built == null) {
        built = given.trim();
      }
      return built;
    }

    List<String> lines() {
      if (lines == null) {
        lines = new ArrayList<>(capacity);
      }
      return lines;
    }

    int tryAgain() {
      if (tries < capacity) {
        tries++;
      }
      return tries;
    }

    boolean confirm() {
      if (!confirmed && given != null) {
        confirmed = true;
      }
      return confirmed;
    }

    void parse() {
      parsed = given.trim();
    }
  }

  private static List<String> cachesOf(Class<?> type) {
    return Arrays.stream(type.getDeclaredFields())
        .filter(CachedFields::isCache)
        .map(Field::getName)
        .toList();
  }

  @Test
  void theUsualWaysToCacheAreKnown() {
    assertThat(cachesOf(Caching.class))
        .containsExactlyInAnyOrder("upper", "length", "boxed", "words", "counted", "count");
    assertThat(cachesOf(HashedAtOnce.class)).containsExactly("hash");
    assertThat(cachesOf(MimeType.class)).containsExactlyInAnyOrder("toStringValue", "hash");
    assertThat(cachesOf(HttpHeaders.readOnlyHttpHeaders(new HttpHeaders()).getClass()))
        .containsExactlyInAnyOrder("cachedContentType", "cachedAccept");
  }

  @Test
  void whatMayBeDataIsNoCache() {
    assertThat(cachesOf(Stateful.class)).isEmpty();
    assertThat(UrlResource.class.getDeclaredFields())
        .filteredOn(CachedFields::isSelfSet)
        .extracting(Field::getName)
        .containsExactly("cleanedUrl");
    assertThat(Stateful.class.getDeclaredFields())
        .filteredOn(CachedFields::isSelfSet)
        .extracting(Field::getName)
        .containsExactlyInAnyOrder("defaulted", "built", "lines", "tries", "confirmed", "parsed");
  }
}
