package dev.agentresilience.actuate;

import java.util.List;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;

/**
 * Masks secrets by value, since they also stand under the names of the variables that hold them.
 */
public final class SecretValues implements SanitizingFunction {
  private final List<String> secrets;

  public SecretValues(List<String> secrets) {
    this.secrets = secrets;
  }

  @Override
  public SanitizableData apply(SanitizableData data) {
    Object value = data.getValue();
    return value != null && secrets.stream().anyMatch(value.toString()::contains)
        ? data.withSanitizedValue()
        : data;
  }
}
