package dev.agentresilience.http;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** The header by which a page passes Spring Security's protection against forged requests. */
public final class CsrfHeader {
  private CsrfHeader() {}

  /** Null outside a servlet request, and where the protection is off. */
  public static @Nullable Map<String, String> ofCurrentRequest() {
    RequestAttributes request = RequestContextHolder.getRequestAttributes();
    Object token =
        request == null ? null : request.getAttribute("_csrf", RequestAttributes.SCOPE_REQUEST);
    return token == null ? null : of(token);
  }

  static Map<String, String> of(Object token) {
    // By name, because Spring Security is no dependency.
    BeanWrapper properties = PropertyAccessorFactory.forBeanPropertyAccess(token);
    return Map.of(
        String.valueOf(properties.getPropertyValue("headerName")),
        String.valueOf(properties.getPropertyValue("token")));
  }
}
