package dev.agentresilience.value;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;

/** Spring Data's pages, slices, page requests and sorts. */
final class SpringDataAdapters {

  /** A page has a total, and a slice says only whether more follows. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record StoredSlice<T>(
      List<T> content, Pageable pageable, @Nullable Long total, @Nullable Boolean hasNext) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record StoredPageable(
      @Nullable Integer pageNumber, @Nullable Integer pageSize, Sort sort) {}

  private record StoredSort(List<StoredOrder> orders) {}

  private record StoredOrder(
      Sort.Direction direction,
      String property,
      boolean ignoreCase,
      Sort.NullHandling nullHandling) {}

  private SpringDataAdapters() {}

  static List<ValueAdapter> all() {
    return List.of(new Slices(), new Pageables(), new Sorts());
  }

  static Map<String, Class<?>> byTag() {
    return Map.of("slice", Slice.class, "pageable", Pageable.class, "sort", Sort.class);
  }

  private static final class Slices implements ValueAdapter {
    @Override
    public boolean adapts(Class<?> type) {
      return List.of(Page.class, PageImpl.class, Slice.class, SliceImpl.class).contains(type);
    }

    @Override
    public Class<?> storedClass() {
      return StoredSlice.class;
    }

    @Override
    public Object toStored(Object value) {
      Slice<?> slice = (Slice<?>) value;
      return slice instanceof Page<?> page
          ? new StoredSlice<>(page.getContent(), page.getPageable(), page.getTotalElements(), null)
          : new StoredSlice<>(slice.getContent(), slice.getPageable(), null, slice.hasNext());
    }

    @Override
    public Object fromStored(Object stored, Class<?> declared) {
      StoredSlice<?> slice = (StoredSlice<?>) stored;
      Long total = slice.total();
      return total != null
          ? new PageImpl<>(slice.content(), slice.pageable(), total)
          : new SliceImpl<>(slice.content(), slice.pageable(), requireNonNull(slice.hasNext()));
    }
  }

  private static final class Pageables implements ValueAdapter {
    @Override
    public boolean adapts(Class<?> type) {
      return List.of(Pageable.class, PageRequest.class, Pageable.unpaged().getClass())
          .contains(type);
    }

    @Override
    public Class<?> storedClass() {
      return StoredPageable.class;
    }

    @Override
    public Object toStored(Object value) {
      Pageable pageable = (Pageable) value;
      return pageable.isPaged()
          ? new StoredPageable(pageable.getPageNumber(), pageable.getPageSize(), pageable.getSort())
          : new StoredPageable(null, null, pageable.getSort());
    }

    @Override
    public Object fromStored(Object stored, Class<?> declared) {
      StoredPageable pageable = (StoredPageable) stored;
      Integer number = pageable.pageNumber();
      return number == null
          ? Pageable.unpaged(pageable.sort())
          : PageRequest.of(number, requireNonNull(pageable.pageSize()), pageable.sort());
    }
  }

  private static final class Sorts implements ValueAdapter {
    @Override
    public boolean adapts(Class<?> type) {
      return type == Sort.class;
    }

    @Override
    public Class<?> storedClass() {
      return StoredSort.class;
    }

    @Override
    public Object toStored(Object value) {
      return new StoredSort(
          ((Sort) value)
              .stream()
                  .map(
                      order ->
                          new StoredOrder(
                              order.getDirection(),
                              order.getProperty(),
                              order.isIgnoreCase(),
                              order.getNullHandling()))
                  .toList());
    }

    @Override
    public Object fromStored(Object stored, Class<?> declared) {
      return Sort.by(
          ((StoredSort) stored)
              .orders().stream()
                  .map(
                      order ->
                          new Sort.Order(
                              order.direction(),
                              order.property(),
                              order.ignoreCase(),
                              order.nullHandling()))
                  .toList());
    }
  }
}
