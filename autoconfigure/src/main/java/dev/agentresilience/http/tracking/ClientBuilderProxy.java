package dev.agentresilience.http.tracking;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Proxies a client's builder, to change it just before it builds. A customizer runs before the
 * application's own calls, so it would miss a request factory set later, and sit above an
 * interceptor that retries.
 */
record ClientBuilderProxy<B>(Class<B> type, B builder, Consumer<B> beforeBuild)
    implements InvocationHandler {

  /** Another implementation, such as a mock, may be injected by its own class. */
  static boolean isSprings(Class<?> type, Object instance) {
    return instance.getClass().getName().startsWith(type.getPackageName() + ".Default");
  }

  static <B> B around(Class<B> type, B builder, Consumer<B> beforeBuild) {
    if (!isSprings(type, builder)) {
      return builder;
    }
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            new ClientBuilderProxy<>(type, builder, beforeBuild)));
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A fluent method returns the builder itself.
  public @Nullable Object invoke(
      Object proxy, Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
    if (ReflectionUtils.isEqualsMethod(method) && arguments != null && arguments[0] == proxy) {
      return true;
    }
    if (method.getName().equals("build")) {
      beforeBuild.accept(builder);
    }
    try {
      Object result = method.invoke(builder, arguments);
      if (result == builder) {
        return proxy;
      }
      return type.isInstance(result) ? around(type, type.cast(result), beforeBuild) : result;
    } catch (InvocationTargetException thrown) {
      throw thrown.getTargetException();
    }
  }
}
