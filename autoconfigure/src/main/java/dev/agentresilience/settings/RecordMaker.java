package dev.agentresilience.settings;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;

/**
 * Makes records of values that are already parsed. Boot's binder would search and convert each key
 * of each domain again, which is most of the time that reading the settings takes.
 */
record RecordMaker(SettingValues values) {

  /** The prefix is empty or ends in a dot. */
  <T> T make(String prefix, Class<T> record) {
    List<DeclaredKey> components = DeclaredKey.componentsOf(record);
    List<@Nullable Object> arguments = new ArrayList<>();
    for (DeclaredKey key : components) {
      arguments.add(valueOf(prefix + key.name(), key));
    }
    return record.cast(
        BeanUtils.instantiateClass(components.get(0).constructor(), arguments.toArray()));
  }

  private @Nullable Object valueOf(String name, DeclaredKey key) {
    if (key.isMap()) {
      return key.hasKeys() ? entriesOf(name, key.type()) : values.valuesIn(name);
    }
    if (key.hasKeys()) {
      return key.isList() ? itemsOf(name, key.type()) : make(name + ".", key.type());
    }
    Object set = values.get(name);
    if (key.isList()) {
      List<Object> items = new ArrayList<>();
      for (Object item : set == null ? List.of() : (List<?>) set) {
        items.add(narrowed(item, key));
      }
      return items;
    }
    if (set != null) {
      return narrowed(set, key);
    }
    return key.hasDefault() ? narrowed(key.defaultValue(), key) : null;
  }

  private Map<String, Object> entriesOf(String map, Class<?> record) {
    Map<String, Object> entries = new LinkedHashMap<>();
    for (String name : values.namesIn(map)) {
      entries.put(name, make(map + "[" + name + "].", record));
    }
    return entries;
  }

  private List<Object> itemsOf(String list, Class<?> record) {
    Map<String, Object> byIndex = entriesOf(list, record);
    List<Object> items = new ArrayList<>();
    for (int i = 0; i < byIndex.size(); i++) {
      Object item = byIndex.get(Integer.toString(i));
      if (item == null) {
        values.report(
            list,
            "The list's entries are not numbered 0, 1, 2 and so on.",
            SettingValues.WHOLE_LIST);
        return List.of();
      }
      items.add(item);
    }
    return items;
  }

  /** Every whole number is parsed as a long, within the range of its key. */
  private static Object narrowed(Object value, DeclaredKey key) {
    return key.type() == int.class || key.type() == Integer.class
        ? (Object) Math.toIntExact((Long) value)
        : value;
  }
}
