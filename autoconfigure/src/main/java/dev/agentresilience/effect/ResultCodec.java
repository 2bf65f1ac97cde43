package dev.agentresilience.effect;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.agentresilience.effect.CanonicalJson.Detail;
import dev.agentresilience.store.Digests;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.json.JsonMapper;

/**
 * Stores a tool's result as JSON, and gives it back as it went in or not at all.
 *
 * <p>The text is {@code {"version":1,"check":"...","value":...}}. The check is a hash of the names,
 * types and values of all fields, so a value that a changed class reads differently is noticed. The
 * text must be kept as it is: parsing and rewriting it can change a number's scale.
 */
public final class ResultCodec {

  @JsonPropertyOrder({"version", "check", "value"})
  private record Stored<T>(int version, String check, @Nullable T value) {}

  private static final int VERSION = 1;
  private static final String VOID_CHECK = "void";
  private static final String NULL_CHECK = "null";

  /**
   * Made at the first result, because loading Jackson is a large part of a small application's
   * start.
   */
  private final SingletonSupplier<JsonMapper> mapper = SingletonSupplier.of(ResultMapper::create);

  private final SingletonSupplier<GivenResults> givenResults =
      SingletonSupplier.of(() -> new GivenResults(mapper.obtain()));

  private final Map<Class<?>, ResultAdapter> adapters = new HashMap<>();

  ResultCodec() {
    this(List.of());
  }

  public ResultCodec(List<ResultAdapter> adapters) {
    adapters.forEach(adapter -> this.adapters.put(adapter.type(), adapter));
  }

  /**
   * The text to store. It has been read back and compared, and no stream has been touched.
   *
   * @param declared the tool's return type, without its future or {@code Mono}
   * @throws UnfitResultException if the result would not come back as it is
   */
  public String write(@Nullable Object result, ResolvableType declared) {
    try {
      return encode(adapted(result, declared), storedType(declared));
    } catch (RuntimeException | LinkageError failure) {
      throw unfit("The result cannot be stored as", declared, failure);
    }
  }

  /**
   * The result that was written.
   *
   * @throws UnfitResultException if the type has changed since, or the text is not of this version
   */
  public @Nullable Object read(String json, ResolvableType declared) {
    try {
      Object value = decode(json, storedType(declared));
      ResultAdapter adapter = adapters.get(declared.toClass());
      return adapter == null || value == null ? value : adapter.fromStored(value);
    } catch (RuntimeException | LinkageError failure) {
      throw unfit("The stored result cannot be read as", declared, failure);
    }
  }

  /**
   * The text to store for an operator's result: a value of the declared type, or its JSON form as
   * maps, lists and scalars, which must name every field. Null is an empty {@code Optional}.
   *
   * @throws UnfitResultException if the value does not fit the type
   */
  String writeGiven(@Nullable Object value, ResolvableType declared) {
    try {
      ResultAdapter adapter = adapters.get(declared.toClass());
      Object given =
          adapter == null || adapter.type().isInstance(value)
              ? adapted(value, declared)
              : adapter.givenToStored(value, declared);
      ResolvableType type = storedType(declared);
      canonical(given, Detail.STATE); // Refuses a cycle or a stream before anything else meets it.
      if (!isVoid(type) && GivenResults.isJson(given)) {
        given = givenResults.obtain().convert(given, javaType(type));
      } else if (type.toClass() == Optional.class && !(given instanceof Optional)) {
        given = Optional.ofNullable(given);
      }
      String json = encode(given, type);
      read(json, declared); // An adapter may still refuse what its stand-in took.
      return json;
    } catch (RuntimeException | LinkageError failure) {
      throw unfit("The given result does not fit", declared, failure);
    }
  }

  private String encode(@Nullable Object value, ResolvableType type) {
    if (value != null && !ClassUtils.isAssignableValue(type.toClass(), value)) {
      throw new NotDataException("is a " + value.getClass().getName());
    }
    // This comes first because it refuses streams and iterators, which Jackson would drain.
    String original = canonical(value, Detail.STATE_AND_CLASSES);
    Stored<?> stored = new Stored<>(VERSION, checkOf(value, type), value);
    // By way of bytes, so that half a surrogate pair is escaped and survives a store's UTF-8.
    String json =
        new String(
            mapper.obtain().writerFor(envelopeOf(type)).writeValueAsBytes(stored),
            StandardCharsets.UTF_8);
    if (!original.equals(canonical(decode(json, type), Detail.STATE_AND_CLASSES))) {
      throw new NotDataException("would come back as another class");
    }
    return json;
  }

  private @Nullable Object decode(String json, ResolvableType type) {
    Stored<?> stored = mapper.obtain().readValue(json, envelopeOf(type));
    if (stored.version() != VERSION) {
      throw new NotDataException("has format version " + stored.version() + ", not " + VERSION);
    }
    // Jackson reads null as an empty Optional or a NullNode, where the type allows.
    Object value = NULL_CHECK.equals(stored.check()) ? null : stored.value();
    if (value == null && type.toClass().isPrimitive() && !isVoid(type)) {
      throw new NotDataException("is null");
    }
    if (!checkOf(value, type).equals(stored.check())) {
      throw new NotDataException(
          "comes back from JSON with other fields, types or values than it had");
    }
    return value;
  }

  private static String checkOf(@Nullable Object value, ResolvableType type) {
    if (value == null) {
      return isVoid(type) ? VOID_CHECK : NULL_CHECK;
    }
    return Digests.ofJson(canonical(value, Detail.STATE));
  }

  private static String canonical(@Nullable Object value, Detail detail) {
    return new CanonicalJson(detail).write(value);
  }

  private @Nullable Object adapted(@Nullable Object result, ResolvableType declared) {
    ResultAdapter adapter = adapters.get(declared.toClass());
    if (adapter == null || result == null) {
      return result;
    }
    if (result.getClass() != adapter.type()) {
      throw new NotDataException("is a " + result.getClass().getName());
    }
    return adapter.toStored(result);
  }

  private ResolvableType storedType(ResolvableType declared) {
    ResultAdapter adapter = adapters.get(declared.toClass());
    return adapter == null ? declared : adapter.storedType(declared);
  }

  private JavaType envelopeOf(ResolvableType type) {
    return mapper.obtain().getTypeFactory().constructParametricType(Stored.class, javaType(type));
  }

  private JavaType javaType(ResolvableType type) {
    return ResultMapper.javaType(type, mapper.obtain().getTypeFactory());
  }

  private static boolean isVoid(ResolvableType type) {
    return ClassUtils.isVoidType(type.toClass());
  }

  private static UnfitResultException unfit(
      String what, ResolvableType declared, Throwable failure) {
    if (failure instanceof UnfitResultException explained) {
      return explained;
    }
    // Jackson wraps what is thrown inside it.
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return new UnfitResultException(
        what + " " + declared + ": it " + NotDataException.reasonFor(root));
  }
}
