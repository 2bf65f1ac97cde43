package dev.agentresilience.settings.annotation;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The value may not be above that of a key beside it. The weaker of the two gives way, so setting
 * one is always enough.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface NotAbove {
  String value();

  /** Whether the other key wins a contradiction written in one place, which is else a mistake. */
  boolean cap() default false;
}
