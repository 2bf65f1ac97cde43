package dev.agentresilience.value;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.ValueInstantiators;

/**
 * Makes an object without a constructor where none takes its fields, as with one that takes a
 * builder. Its fields are then set directly, as Java's serialization does.
 */
final class Instantiators implements ValueInstantiators {
  private static final SpringObjenesis OBJENESIS = new SpringObjenesis();

  @Override
  public @Nullable ValueInstantiator findValueInstantiator(
      DeserializationConfig config, BeanDescription.Supplier bean) {
    return null;
  }

  @Override
  public ValueInstantiator modifyValueInstantiator(
      DeserializationConfig config, BeanDescription.Supplier bean, ValueInstantiator found) {
    Class<?> type = bean.getBeanClass();
    boolean leftToJackson =
        !bean.getType().isConcrete()
            || PlainData.jdkAncestorOf(type) != Object.class
            || type == Object.class
            || namesItsCreator(type)
            || bean.get().findJsonValueAccessor() != null
            || (found.canCreateFromObjectWith()
                ? takesFields(found.getWithArgsCreator().getAnnotated())
                : found.canCreateUsingDefault());
    return leftToJackson ? found : new WithoutConstructor(found);
  }

  static boolean namesItsCreator(Class<?> type) {
    return Stream.<Executable>concat(
            Arrays.stream(type.getDeclaredConstructors()), Arrays.stream(type.getDeclaredMethods()))
        .anyMatch(
            creator ->
                creator.isAnnotationPresent(JsonCreator.class)
                    || Arrays.stream(creator.getParameters())
                        .anyMatch(parameter -> parameter.isAnnotationPresent(JsonProperty.class)));
  }

  private static boolean takesFields(Object creator) {
    Executable executable = (Executable) creator;
    return Arrays.stream(executable.getParameters())
        .allMatch(
            parameter -> {
              Field field =
                  ReflectionUtils.findField(executable.getDeclaringClass(), parameter.getName());
              return field != null && parameter.getType().isAssignableFrom(field.getType());
            });
  }

  private static final class WithoutConstructor extends ValueInstantiator.Delegating {
    private static final long serialVersionUID = 1L;

    WithoutConstructor(ValueInstantiator found) {
      super(found);
    }

    @Override
    public ValueInstantiator createContextual(
        DeserializationContext context, BeanDescription.Supplier bean) {
      return this;
    }

    @Override
    public boolean canInstantiate() {
      return true;
    }

    @Override
    public boolean canCreateUsingDefault() {
      return true;
    }

    @Override
    public Object createUsingDefault(DeserializationContext context) {
      return OBJENESIS.newInstance(getValueClass());
    }

    @Override
    public boolean canCreateFromObjectWith() {
      return false;
    }

    @Override
    public SettableBeanProperty @Nullable [] getFromObjectArguments(DeserializationConfig config) {
      return null;
    }

    @Override
    public boolean canCreateUsingDelegate() {
      return false;
    }

    @Override
    public boolean canCreateUsingArrayDelegate() {
      return false;
    }
  }
}
