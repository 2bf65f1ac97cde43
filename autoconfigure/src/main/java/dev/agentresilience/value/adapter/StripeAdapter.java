package dev.agentresilience.value.adapter;

import com.stripe.model.StripeObject;
import com.stripe.net.ApiResource;
import java.lang.reflect.Modifier;

/** Stores Stripe's objects as the JSON of its API, which only its own reader understands. */
public final class StripeAdapter implements ValueAdapter {
  private record Stored(String stripeJson) {}

  @Override
  public boolean adapts(Class<?> type) {
    return StripeObject.class.isAssignableFrom(type) && !Modifier.isAbstract(type.getModifiers());
  }

  @Override
  public Class<?> storedClass() {
    return Stored.class;
  }

  @Override
  public Object toStored(Object value) {
    return new Stored(((StripeObject) value).toJson());
  }

  @Override
  public Object fromStored(Object stored, Class<?> declared) {
    return ApiResource.GSON.fromJson(((Stored) stored).stripeJson(), declared);
  }
}
