package dev.agentresilience.value;

import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;

/** Tells data from streams, resources and behaviour, by its class. */
public final class PlainData {

  private static final List<Class<?>> JDK_VALUES =
      List.of(
          Boolean.class,
          Character.class,
          Number.class,
          CharSequence.class,
          TemporalAccessor.class,
          TemporalAmount.class,
          ZoneId.class,
          Date.class,
          Calendar.class,
          UUID.class,
          URI.class,
          URL.class,
          Locale.class,
          Currency.class,
          Charset.class,
          Path.class,
          File.class,
          ByteBuffer.class,
          Map.Entry.class,
          Optional.class,
          OptionalInt.class,
          OptionalLong.class,
          OptionalDouble.class);

  /** Sources of data, whatever their fields are. */
  private static final List<Class<?>> RESOURCES =
      List.of(
          AutoCloseable.class,
          Iterator.class,
          Enumeration.class,
          Future.class,
          CompletionStage.class,
          Flow.Publisher.class);

  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          for (Class<?> owner = type; !isJdk(owner); owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
              if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
                if (!field.trySetAccessible()) {
                  throw new UnfitValueException(
                      "holds a " + owner.getName() + ", whose module does not open it");
                }
                fields.add(field);
              }
            }
          }
          return List.copyOf(fields);
        }
      };

  private PlainData() {}

  /** For a class that is no container. */
  static boolean isData(Class<?> type) {
    if (type.isPrimitive() || type.isArray() || Enum.class.isAssignableFrom(type)) {
      return true;
    }
    if (isJdk(type)) {
      return JDK_VALUES.stream().anyMatch(value -> value.isAssignableFrom(type));
    }
    return isMadeOfFields(type);
  }

  /** Whether the fields that it has outside the JDK are all that there is to a value of it. */
  public static boolean isMadeOfFields(Class<?> type) {
    Class<?> ancestor = jdkAncestorOf(type);
    return (ancestor == Object.class || ancestor == Record.class || ancestor == Number.class)
        && !isGenerated(type)
        && RESOURCES.stream().noneMatch(live -> live.isAssignableFrom(type));
  }

  /** Lambdas, anonymous classes and proxies: behaviour, of a class that cannot be declared. */
  private static boolean isGenerated(Class<?> type) {
    return type.isHidden()
        || type.isSynthetic()
        || type.isAnonymousClass()
        || Proxy.isProxyClass(type)
        || type.getName().contains("$$")
        || type.getName().contains("$HibernateProxy");
  }

  /**
   * A subclass of {@code ArrayList} may add state, such as a total. The fields of a class that
   * implements a collection by itself are implementation details.
   */
  public static boolean extendsJdkContainer(Class<?> container) {
    Class<?> ancestor = jdkAncestorOf(container);
    return ancestor != container
        && ancestor != Object.class
        && !Modifier.isAbstract(ancestor.getModifiers());
  }

  public static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader == ClassLoader.getPlatformClassLoader();
  }

  public static Class<?> jdkAncestorOf(Class<?> type) {
    Class<?> ancestor = type;
    while (ancestor != null && !isJdk(ancestor)) {
      ancestor = ancestor.getSuperclass();
    }
    return ancestor == null ? Object.class : ancestor;
  }

  /** The fields of a class, but for those that it inherits from the JDK. */
  static List<Field> fieldsOf(Class<?> type) {
    return FIELDS.get(type);
  }
}
