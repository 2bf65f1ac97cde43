package dev.agentresilience.value.adapter;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;

/** Spring Data's pages, slices, page requests and sorts. */
public final class SpringDataAdapters {

  /** A page has a total, and a slice says only whether more follows. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record StoredSlice<T>(
      List<T> content, Pageable pageable, @Nullable Long total, @Nullable Boolean hasNext) {

    static StoredSlice<?> of(Slice<?> slice) {
      return slice instanceof Page<?> page
          ? new StoredSlice<>(page.getContent(), page.getPageable(), page.getTotalElements(), null)
          : new StoredSlice<>(slice.getContent(), slice.getPageable(), null, slice.hasNext());
    }

    Slice<?> restore() {
      return total != null
          ? new PageImpl<>(content, pageable, total)
          : new SliceImpl<>(content, pageable, requireNonNull(hasNext));
    }
  }

  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record StoredPageable(
      @Nullable Integer pageNumber, @Nullable Integer pageSize, Sort sort) {

    static StoredPageable of(Pageable pageable) {
      return pageable.isPaged()
          ? new StoredPageable(pageable.getPageNumber(), pageable.getPageSize(), pageable.getSort())
          : new StoredPageable(null, null, pageable.getSort());
    }

    Pageable restore() {
      return pageNumber == null
          ? Pageable.unpaged(sort)
          : PageRequest.of(pageNumber, requireNonNull(pageSize), sort);
    }
  }

  private record StoredSort(List<StoredOrder> orders) {

    static StoredSort of(Sort sort) {
      return new StoredSort(sort.stream().map(StoredOrder::of).toList());
    }

    Sort restore() {
      return Sort.by(orders.stream().map(StoredOrder::restore).toList());
    }
  }

  private record StoredOrder(
      Sort.Direction direction,
      String property,
      boolean ignoreCase,
      Sort.NullHandling nullHandling) {

    static StoredOrder of(Sort.Order order) {
      return new StoredOrder(
          order.getDirection(), order.getProperty(), order.isIgnoreCase(), order.getNullHandling());
    }

    Sort.Order restore() {
      return new Sort.Order(direction, property, ignoreCase, nullHandling);
    }
  }

  private record Adapter<T, S>(
      List<Class<?>> types, Class<S> storedClass, Function<T, S> store, Function<S, T> restore)
      implements ValueAdapter {

    @Override
    public boolean adapts(Class<?> type) {
      return types.contains(type);
    }

    @Override
    @SuppressWarnings("unchecked") // The value is of one of the types.
    public Object toStored(Object value) {
      return store.apply((T) value);
    }

    @Override
    public Object fromStored(Object stored, Class<?> declared) {
      return restore.apply(storedClass.cast(stored));
    }
  }

  private SpringDataAdapters() {}

  public static List<ValueAdapter> all() {
    return List.of(
        new Adapter<>(
            List.of(Page.class, PageImpl.class, Slice.class, SliceImpl.class),
            StoredSlice.class,
            (Slice<?> slice) -> StoredSlice.of(slice),
            StoredSlice::restore),
        new Adapter<>(
            List.of(Pageable.class, PageRequest.class, Pageable.unpaged().getClass()),
            StoredPageable.class,
            StoredPageable::of,
            StoredPageable::restore),
        new Adapter<>(List.of(Sort.class), StoredSort.class, StoredSort::of, StoredSort::restore));
  }

  public static Map<String, Class<?>> byTag() {
    return Map.of("slice", Slice.class, "pageable", Pageable.class, "sort", Sort.class);
  }
}
