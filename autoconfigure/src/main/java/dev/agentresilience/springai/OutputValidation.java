package dev.agentresilience.springai;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.validation.AbstractBindingResult;
import org.springframework.validation.FieldError;
import org.springframework.validation.ObjectError;
import org.springframework.validation.Validator;
import org.springframework.validation.beanvalidation.OptionalValidatorFactoryBean;

/** Applies a validator to a model's output, or to each element where that is a container. */
final class OutputValidation {
  private static final boolean HAS_BEAN_VALIDATION =
      ClassUtils.isPresent("jakarta.validation.Validator", OutputValidation.class.getClassLoader());

  private OutputValidation() {}

  /** Bean Validation, or null where the application does not have it. */
  static @Nullable Validator standard() {
    return HAS_BEAN_VALIDATION ? BeanValidation.VALIDATOR : null;
  }

  static List<OutputFault> faultsOf(Object value, Validator validator) {
    List<OutputFault> faults = new ArrayList<>();
    collect(OutputFault.WHOLE, value, validator, faults);
    // Bean Validation reports in no fixed order.
    faults.sort(Comparator.comparing(OutputFault::field).thenComparing(OutputFault::problem));
    return faults;
  }

  private static void collect(
      String path, @Nullable Object value, Validator validator, List<OutputFault> faults) {
    if (value instanceof Map<?, ?> map) {
      map.forEach((key, entry) -> collect(path + "." + key, entry, validator, faults));
    } else if (value instanceof Collection<?> || value instanceof Object[]) {
      @Nullable Object[] elements =
          value instanceof Collection<?> all ? all.toArray() : ObjectUtils.toObjectArray(value);
      for (int index = 0; index < elements.length; index++) {
        collect(path + "[" + index + "]", elements[index], validator, faults);
      }
    } else if (value != null && validator.supports(value.getClass())) {
      Findings findings = new Findings();
      validator.validate(value, findings);
      for (ObjectError error : findings.getAllErrors()) {
        faults.add(
            new OutputFault(
                error instanceof FieldError field ? path + "." + field.getField() : path,
                Objects.requireNonNullElse(error.getDefaultMessage(), "" + error.getCode())));
      }
    }
  }

  /** Never reads a field back, which Spring's own results fail at for some shapes of class. */
  private static final class Findings extends AbstractBindingResult {
    private static final long serialVersionUID = 1L;

    Findings() {
      super("output");
    }

    @Override
    public @Nullable Object getTarget() {
      return null;
    }

    @Override
    protected @Nullable Object getActualFieldValue(String field) {
      return null;
    }
  }

  private static final class BeanValidation {
    static final Validator VALIDATOR = create();

    private static Validator create() {
      OptionalValidatorFactoryBean validator = new OptionalValidatorFactoryBean();
      validator.afterPropertiesSet();
      return validator;
    }
  }
}
