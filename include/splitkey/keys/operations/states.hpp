#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "splitkey/keys/detail/cell_bytes.hpp"
#include "splitkey/keys/detail/handle.hpp"
#include "splitkey/keys/detail/parameters.hpp"
#include "splitkey/wire.hpp"

namespace splitkey {
namespace detail {

template <class T>
inline constexpr bool fits_in_a_lane = true;
template <class T>
inline constexpr bool fits_in_a_lane<Set<T>> = false;
template <class T>
inline constexpr bool fits_in_a_lane<GrowSet<T>> = false;
template <class T>
inline constexpr bool fits_in_a_lane<Feed<T>> = false;
template <>
inline constexpr bool fits_in_a_lane<BoundedCounter> = false;
template <class K, class V>
inline constexpr bool fits_in_a_lane<Map<K, V>> = fits_in_a_lane<V>;
template <class... Parts>
inline constexpr bool fits_in_a_lane<std::tuple<Parts...>> = (fits_in_a_lane<Parts> && ...);

/// The operations of a type whose partial for each lane is a whole encoded state.
template <class T>
class StateOperations : public Handle {
  static_assert(require_mergeable<T>);
  static_assert(fits_in_a_lane<T>, SPLITKEY_REFUSE_PART);
  static_assert(Encodable<T>, "this type has no codec; specialize splitkey::Codec for it");

 public:
  using Handle::Handle;
  using State = T;
  using Update = std::function<void(T&, Lane)>;

  /// Calls `change(partial, lane)` on one sub-key's partial, and stores the result exactly once.
  ///
  /// The call may be repeated on a newer partial, and may come on another thread, so it must do
  /// nothing else. It must write only to `lane`. If it throws, the write is rejected.
  void update(Update change) const { commit(editing(std::move(change))); }
  Ticket update_async(Update change) const { return post(editing(std::move(change))); }

  /// Merges a state that was built elsewhere, on lanes of its own if it has lanes.
  void merge(T state) const { update(merging(std::move(state))); }
  Ticket merge_async(T state) const {
    const std::size_t size = encode(state).size();
    return post(editing(merging(std::move(state)), size));
  }

 protected:
  static Shape shape() { return {type_name<T>(), CellLayout::lanes, false, &Partial::open}; }

  static T state_of(const RowContent& row) {
    std::vector<T> partials;
    partials.reserve(row.cells.size());
    for (const Cell& cell : row.cells) partials.push_back(decode<T>(as_bytes(cell.value)));
    return partials.size() == 1 ? std::move(partials.front()) : merge_all(partials);
  }

  /// `edit_size` is the bytes of the values that `edit` holds.
  template <class Edit>
  static Change editing(Edit edit, std::size_t edit_size = 0) {
    return {
        .edit = [edit = std::move(edit)](
                    OpenCell& cell, Lane lane) { edit(static_cast<Partial&>(cell).state, lane); },
        .edit_size = edit_size};
  }

 private:
  struct Partial : OpenCell {
    static std::unique_ptr<OpenCell> open(const std::optional<std::string>& cell,
                                          const FetchCell& /*fetch*/) {
      auto partial = std::make_unique<Partial>();
      if (cell) partial->state = decode<T>(as_bytes(*cell));
      return partial;
    }

    std::vector<CellOp> close(std::string field) override {
      std::vector<CellOp> ops;
      ops.push_back({CellOp::Kind::put, std::move(field), std::string(as_text(encode(state)))});
      return ops;
    }

    [[nodiscard]] InheritedParameters inherit_parameters(
        const std::optional<std::string>& stored,
        const std::function<const Gathered&()>& gather_key) const override {
      InheritedParameters result;
      if constexpr (Parameters<T>::kExist) {
        T before = stored ? decode<T>(as_bytes(*stored)) : T{};
        std::optional<T> merged;
        const auto get_merged = [&]() -> const T& {
          if (merged) return *merged;
          merged.emplace();
          for (const RowContent& row : gather_key().rows) merge_into(*merged, state_of(row));
          return *merged;
        };
        const T inherited =
            Parameters<T>::find_inherited(before, state, get_merged, result.has_new_parameter);
        if (inherited == T{}) return result;
        merge_into(before, inherited);
        result.cell = as_text(encode(before));
      }
      return result;
    }

    T state{};
  };

  static Update merging(T state) {
    return [state = std::move(state)](T& partial, Lane) { merge_into(partial, state); };
  }
};

}  // namespace detail

/// What a `Key<T>` can do besides reading and resizing. This, the general case, serves `Map`,
/// tuples, `Partials` and your own types. Each write has a blocking form and an `_async` one.
template <class T, bool kWhole>
class Operations : public detail::StateOperations<T> {
 public:
  using detail::StateOperations<T>::StateOperations;
};

/// An insert that names no precision keeps the key's, which is at first the default. One that names
/// a lower precision lowers the key's.
template <bool kWhole>
class Operations<Distinct, kWhole> : public detail::StateOperations<Distinct> {
 public:
  using StateOperations::StateOperations;

  /// The member is a string or an integer.
  template <class M>
  void insert(const M& member, std::optional<int> precision = {}) const {
    commit(inserting(member, precision));
  }
  template <class M>
  Ticket insert_async(const M& member, std::optional<int> precision = {}) const {
    return post(inserting(member, precision));
  }

 private:
  template <class M>
  static detail::Change inserting(const M& member, std::optional<int> precision) {
    std::conditional_t<std::is_integral_v<M>, M, std::string> copy(member);
    std::size_t size = 0;
    if constexpr (!std::is_integral_v<M>) size = copy.size();
    return editing(
        [copy = std::move(copy), precision](Distinct& sketch, Lane) {
          if (precision && sketch.parts().precision != precision)
            sketch.merge(Distinct(*precision));
          sketch.insert(copy);
        },
        size);
  }
};

/// An update that names no capacity keeps the key's, which is at first the default. One that names
/// a smaller capacity reduces the key's.
template <Member T, bool kWhole>
class Operations<TopK<T>, kWhole> : public detail::StateOperations<TopK<T>> {
  using Base = detail::StateOperations<TopK<T>>;

 public:
  using Base::Base;
  using Base::update;
  using Base::update_async;

  void update(detail::ViewOf<T> member, std::int64_t score,
              std::optional<std::size_t> capacity = {}) const {
    this->commit(scoring(member, score, capacity));
  }
  Ticket update_async(detail::ViewOf<T> member, std::int64_t score,
                      std::optional<std::size_t> capacity = {}) const {
    return this->post(scoring(member, score, capacity));
  }

 private:
  static detail::Change scoring(detail::ViewOf<T> member, std::int64_t score,
                                std::optional<std::size_t> capacity) {
    std::string bytes = detail::to_cell<T>(member);
    const std::size_t size = bytes.size();
    return Base::editing(
        [bytes = std::move(bytes), score, capacity](TopK<T>& board, Lane) {
          if (capacity) board.merge(TopK<T>(*capacity));
          board.update(detail::from_cell<T>(bytes), score);
        },
        size);
  }
};

}  // namespace splitkey
