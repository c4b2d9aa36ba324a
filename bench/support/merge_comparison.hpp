#pragma once

// Compares merges through each interface, on states that are built in each way.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "baselines/archives.hpp"
#include "baselines/states.hpp"
#include "splitkey/wire.hpp"
#include "support/comparison.hpp"
#include "support/inputs.hpp"

namespace splitkey::bench {

/// Whether a copy of `T` takes time in proportion to its size.
template <class T>
inline constexpr bool kHasDeepCopy = false;
template <class K, class V>
inline constexpr bool kHasDeepCopy<Map<K, V>> = true;
template <class T>
inline constexpr bool kHasDeepCopy<TopK<T>> = true;

/// Several groups of states to merge. Iterations take them in turn, so that the branch predictor
/// cannot learn one.
template <class T>
class MergeComparison {
 public:
  using Baseline = decltype(make_baseline(std::declval<T>()));

  /// `make_group(random)` returns recorders with about `element_count` elements in total.
  template <class MakeGroup>
  MergeComparison(std::size_t element_count, MakeGroup make_group) {
    Random random(element_count);
    for (std::size_t i = 0;
         i < std::bit_floor(std::clamp<std::size_t>(65'536 / element_count, 1, 2'048)); ++i) {
      for (auto* pool : {written_.get(), decoded_.get(), merged_.get()}) pool->emplace_back();
      baselines_->emplace_back();
      for (Recorder<T>& recorder : make_group(random)) {
        decoded_->back().push_back(decode<T>(encode(recorder.state)));
        merged_->back().push_back(merge_all(recorder.halves));
        check_result(merged_->back().back() == recorder.state);
        element_count_ += static_cast<double>(
            baselines_->back().emplace_back(make_baseline(recorder.state)).size());
        written_->back().push_back(std::move(recorder.state));
      }
    }
    element_count_ /= static_cast<double>(written_->size());
    for (auto* pool : {written_.get(), decoded_.get(), merged_.get()}) compact_pool(*pool);
    compact_pool(*baselines_);
  }

  /// `merge_all` and, for pairs of states that are cheap to copy, `a.merge(b)`.
  MergeComparison& add_merges() {
    for (const auto& [origin, pool] : get_pools())
      add_candidate("merge_all of " + origin,
                    [pool = pool](std::size_t i) { return merge_all(select_group(*pool, i)); });
    return kHasDeepCopy<T> || written_->front().size() != 2 ? *this : add_in_place_merges();
  }

  /// `a.merge(b)`.
  MergeComparison& add_in_place_merges() {
    for (const auto& [origin, pool] : get_pools())
      add_in_place("merge of " + origin, pool, [pool = pool](T& target, std::size_t i) {
        target.merge(select_group(*pool, i)[1]);
      });
    return *this;
  }

  /// `a = merge_baselines(a, b)`, timed as `a.merge(b)` is for states with deep copies.
  MergeComparison& add_in_place_baseline(const std::string& name) {
    add_plain_baseline(name);
    comparison_.baselines.back() =
        time_on_copies(name, baselines_, [pool = baselines_](Baseline& target, std::size_t i) {
          target = merge_baselines(target, (*pool)[i][1]);
        });
    return *this;
  }

  /// `merge_encoded` of the second state into the first, and its baseline.
  MergeComparison& add_encoded_merges() {
    const auto messages = std::make_shared<std::vector<std::vector<std::byte>>>();
    const auto archives = std::make_shared<std::vector<std::string>>();
    for (const auto& pair : *written_) messages->push_back(encode(pair[1]));
    for (const auto& pair : *baselines_) archives->push_back(save_archive(pair[1]));
    for (const auto& [origin, pool] : get_pools()) {
      add_in_place("merge_encoded into " + origin, pool, [=](T& target, std::size_t i) {
        merge_encoded(target, select_group(*messages, i));
      });
    }
    return add_indexed_baseline(
        "Boost binary load and plain merge", [=, pool = baselines_](std::size_t i) {
          return merge_baselines(select_group(*pool, i)[0],
                                 load_archive<Baseline>(select_group(*archives, i)));
        });
  }

  /// `run(index)` returns the merge of the group `select_group(pool, index)`.
  template <class Run>
  MergeComparison& add_candidate(const std::string& name, const Run& run) {
    for (std::size_t i = 0; i < written_->size(); ++i)
      check_result(make_baseline(run(i)) == get_expected(i));
    comparison_.candidates.push_back({name, make_body(run), element_count_});
    return *this;
  }

  /// `merge(states)` returns the merge of a vector of baseline states.
  template <class Merge>
  MergeComparison& add_baseline(const std::string& name, Merge merge) {
    return add_indexed_baseline(
        name, [=, pool = baselines_](std::size_t i) { return merge(select_group(*pool, i)); });
  }

  /// The same for states that `convert` makes of the baseline states.
  template <class Convert, class Merge>
  MergeComparison& add_baseline(const std::string& name, Convert convert, Merge merge) {
    const auto pool = std::make_shared<Arrays<std::invoke_result_t<Convert, Baseline>>>();
    for (const auto& group : *baselines_) {
      pool->emplace_back();
      for (const Baseline& state : group) pool->back().push_back(convert(state));
    }
    return add_indexed_baseline(name, [=](std::size_t i) { return merge(select_group(*pool, i)); });
  }

  /// `merge_baselines`, in a balanced tree.
  MergeComparison& add_plain_baseline(const std::string& name = "plain merge of sorted arrays") {
    return add_baseline(name, [](const std::vector<Baseline>& states) {
      return merge_all_baselines<Baseline>(states);
    });
  }

  [[nodiscard]] Comparison finish() { return std::move(comparison_); }

 private:
  using Pool = std::shared_ptr<Arrays<T>>;

  /// Reallocates the groups in order, so that reaching a small state is not itself a cache miss.
  template <class State>
  static void compact_pool(Arrays<State>& pool) {
    const std::size_t size = pool.front().size();
    Arrays<State> groups(2 * pool.size(), std::vector<State>(size));
    std::ranges::sort(groups, {}, [](const auto& group) { return group.data(); });
    groups.erase(groups.begin(), groups.begin() + std::ssize(pool));
    for (std::size_t i = 0; i < pool.size(); ++i) std::ranges::move(pool[i], groups[i].begin());
    pool = std::move(groups);
  }

  template <class Group>
  static const Group& select_group(const std::vector<Group>& pool, std::size_t index) {
    return pool[index & (pool.size() - 1)];
  }

  [[nodiscard]] std::vector<std::pair<std::string, Pool>> get_pools() const {
    return {{"written states", written_}, {"decoded states", decoded_}, {"merged states", merged_}};
  }

  const Baseline& get_expected(std::size_t index) {
    while (expected_.size() <= index)
      expected_.push_back(merge_all_baselines<Baseline>((*baselines_)[expected_.size()]));
    return expected_[index];
  }

  template <class Run>
  MergeComparison& add_indexed_baseline(const std::string& name, const Run& run) {
    for (std::size_t i = 0; i < written_->size(); ++i)
      check_result(is_same_state(run(i), get_expected(i)));
    comparison_.baselines.push_back({name, make_body(run), element_count_});
    return *this;
  }

  /// Like a baseline, each merge pays to allocate one state and to free one.
  template <class Merge>
  void add_in_place(const std::string& name, const Pool& pool, const Merge& merge) {
    add_candidate(name, [=](std::size_t i) {
      T target = select_group(*pool, i)[0];
      merge(target, i);
      return target;
    });
    if (kHasDeepCopy<T>) comparison_.candidates.back() = time_on_copies(name, pool, merge);
  }

  /// Times `merge(target, index)` on a copy of each group's first state, but not the copying.
  template <class State, class Merge>
  Implementation time_on_copies(const std::string& name, const std::shared_ptr<Arrays<State>>& pool,
                                const Merge& merge) const {
    const auto copy_targets = [=] {
      std::vector<State> targets;
      targets.reserve(pool->size());
      for (const auto& pair : *pool) targets.push_back(pair[0]);
      return targets;
    };
    const auto merge_each = [=](std::vector<State>& targets) {
      for (std::size_t i = 0; i < targets.size(); ++i) merge(targets[i], i);
    };
    return {name, make_body_with_setup(copy_targets, merge_each),
            element_count_ * static_cast<double>(pool->size())};
  }

  Pool written_ = std::make_shared<Arrays<T>>();
  Pool decoded_ = std::make_shared<Arrays<T>>();
  Pool merged_ = std::make_shared<Arrays<T>>();
  std::shared_ptr<Arrays<Baseline>> baselines_ = std::make_shared<Arrays<Baseline>>();
  std::vector<Baseline> expected_;
  double element_count_ = 0;
  Comparison comparison_;
};

/// `add_merges` against `merge_baselines`.
template <class T, class MakeGroup>
MakeComparison compare_merges(std::size_t element_count, MakeGroup make_group,
                              const std::string& baseline_name = "plain merge of sorted arrays") {
  return [=] {
    return MergeComparison<T>(element_count, make_group)
        .add_merges()
        .add_plain_baseline(baseline_name)
        .finish();
  };
}

/// The same for `a.merge(b)` on states with deep copies.
template <class T, class MakeGroup>
MakeComparison compare_in_place_merges(std::size_t element_count, MakeGroup make_group) {
  return [=] {
    return MergeComparison<T>(element_count, make_group)
        .add_in_place_merges()
        .add_in_place_baseline("plain merge of sorted arrays")
        .finish();
  };
}

template <class T, class MakeGroup>
MakeComparison compare_encoded_merges(std::size_t element_count, MakeGroup make_group) {
  return
      [=] { return MergeComparison<T>(element_count, make_group).add_encoded_merges().finish(); };
}

}  // namespace splitkey::bench
