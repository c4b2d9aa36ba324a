#include "types/chunk_union.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "types/chunk_union.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splitkey::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kWordCount = ChunkWindow::kWordCount;
using Words = hn::CappedTag<std::uint64_t, kWordCount>;

std::size_t add_to_window(ChunkWindow& window, std::span<const IdChunk> chunks) {
  const Words d;
  const std::uint64_t first_index = window.first_index;
  std::uint64_t used_mask = window.used_mask;
  std::size_t count = 0;
  for (; count < chunks.size(); ++count) {
    const IdChunk& chunk = chunks[count];
    const std::uint64_t row = chunk.index - first_index;
    if (row >= ChunkWindow::kSize) break;
    std::uint64_t* const words = &window.words[row * kWordCount];
    used_mask |= std::uint64_t{1} << row;
    for (std::size_t i = 0; i < kWordCount; i += hn::Lanes(d))
      hn::Store(hn::Or(hn::Load(d, words + i), hn::LoadU(d, chunk.words.data() + i)), d, words + i);
  }
  window.used_mask = used_mask;
  return count;
}

IdChunk* extract_from_window(ChunkWindow& window, IdChunk* output, std::size_t& id_count) {
  const Words d;
  auto counts = hn::Zero(d);
  for (std::uint64_t mask = std::exchange(window.used_mask, 0); mask != 0;
       mask &= mask - 1, ++output) {
    const auto row = static_cast<std::size_t>(std::countr_zero(mask));
    output->index = window.first_index + row;
    for (std::size_t i = 0; i < kWordCount; i += hn::Lanes(d)) {
      const auto words = hn::Load(d, &window.words[row * kWordCount + i]);
      hn::Store(hn::Zero(d), d, &window.words[row * kWordCount + i]);
      hn::StoreU(words, d, output->words.data() + i);
      counts = hn::Add(counts, hn::PopulationCount(words));
    }
  }
  id_count += hn::GetLane(hn::SumOfLanes(d, counts));
  return output;
}

}  // namespace splitkey::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splitkey::detail {

HWY_EXPORT(add_to_window);
HWY_EXPORT(extract_from_window);

std::size_t ChunkWindow::add_chunks(std::span<const IdChunk> chunks) {
  return HWY_DYNAMIC_DISPATCH(add_to_window)(*this, chunks);
}

IdChunk* ChunkWindow::extract_chunks(IdChunk* output, std::size_t& id_count) {
  return HWY_DYNAMIC_DISPATCH(extract_from_window)(*this, output, id_count);
}

}  // namespace splitkey::detail
#endif
