package dev.agentresilience.settings.annotation;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** How a value, or each item of a list or map, is written where its type does not say. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Format {
  Kind value();

  /** The formats. */
  enum Kind {
    /** {@code 0.3} or {@code 30%}. */
    FRACTION,
    /** {@code 90} or {@code 90%}. Below 1 is refused, since 0.9 is more likely meant as 90%. */
    PERCENTAGE,
    ATTEMPTS_OR_UNKNOWN,
    HEADER_NAME,
    MAIL_ADDRESS,
    ENCRYPTION_KEY,
    /** The name of a configured domain, in any spelling. */
    DOMAIN,
    /** Text that {@code off} unsets. */
    TEXT_OR_OFF,
    /** An expression that may not be empty, since YAML takes one without quotes for a comment. */
    CONDITION,
    /** Text that keeps the spaces around it. */
    VERBATIM,
    /** Text that is given to a child process as it is, even if it is empty. */
    PROCESS_TEXT
  }
}
