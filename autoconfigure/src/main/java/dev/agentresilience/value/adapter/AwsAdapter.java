package dev.agentresilience.value.adapter;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import software.amazon.awssdk.awscore.AwsResponse;
import software.amazon.awssdk.awscore.DefaultAwsResponseMetadata;
import software.amazon.awssdk.awscore.util.AwsHeader;
import software.amazon.awssdk.http.SdkHttpResponse;
import software.amazon.awssdk.utils.builder.SdkBuilder;
import software.amazon.awssdk.utils.builder.ToCopyableBuilder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Stores the objects of AWS's SDK by their builders, which it makes as beans for this purpose. */
public final class AwsAdapter implements ValueAdapter {
  private static final String BUILDER = "serializableBuilderClass";

  private static final JsonMapper JSON = JsonMapper.shared();

  private record Http(int status, Map<String, List<String>> headers) {}

  private record Stored(JsonNode fields, @Nullable String requestId, @Nullable Http http) {}

  @Override
  public boolean adapts(Class<?> type) {
    return ToCopyableBuilder.class.isAssignableFrom(type)
        && !Modifier.isAbstract(type.getModifiers())
        && ClassUtils.hasMethod(type, BUILDER);
  }

  @Override
  public Class<?> storedClass() {
    return Stored.class;
  }

  @Override
  public Object toStored(Object value) {
    // By way of text, because Jackson cannot put a read-only buffer into a tree.
    JsonNode fields =
        JSON.readTree(JSON.writeValueAsString(((ToCopyableBuilder<?, ?>) value).toBuilder()));
    if (!(value instanceof AwsResponse response)) {
      return new Stored(fields, null, null);
    }
    SdkHttpResponse http = response.sdkHttpResponse();
    return new Stored(
        fields,
        response.responseMetadata() == null ? null : response.responseMetadata().requestId(),
        http == null ? null : new Http(http.statusCode(), http.headers()));
  }

  @Override
  public Object fromStored(Object stored, Class<?> declared) {
    Stored parts = (Stored) stored;
    Class<?> type =
        (Class<?>) ReflectionUtils.invokeMethod(ClassUtils.getMethod(declared, BUILDER), null);
    Object builder = JSON.treeToValue(parts.fields(), requireNonNull(type));
    if (builder instanceof AwsResponse.Builder response) {
      if (parts.requestId() != null) {
        response.responseMetadata(
            DefaultAwsResponseMetadata.create(Map.of(AwsHeader.AWS_REQUEST_ID, parts.requestId())));
      }
      Http http = parts.http();
      if (http != null) {
        response.sdkHttpResponse(
            SdkHttpResponse.builder().statusCode(http.status()).headers(http.headers()).build());
      }
    }
    return ((SdkBuilder<?, ?>) builder).build();
  }
}
