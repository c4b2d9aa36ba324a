// A member's 64-bit hash picks a register by its top `precision` bits, and offers it a rank: the
// position of the first 1 among the rest. A sketch that holds few keeps each hash as a 32-bit code
// instead: its top 26 bits, above the rank of the other 38. Any precision can be derived from that.

#include "splitkey/types/distinct.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "base/integer_kernels.hpp"
#include "splitkey/algebra/error.hpp"
#include "splitkey/base/search.hpp"
#include "splitkey/base/small_vector.hpp"
#include "types/distinct_kernel.hpp"

namespace splitkey {
namespace {

using detail::DistinctKernel;

constexpr int kCodePrecision = 26;
constexpr int kRankBits = 32 - kCodePrecision;
constexpr std::uint32_t kRankMask = (1U << kRankBits) - 1;

constexpr std::size_t register_count(int precision) { return std::size_t{1} << precision; }
constexpr std::size_t get_max_code_count(int precision) { return register_count(precision) / 8; }
constexpr unsigned greatest_rank(int precision) { return static_cast<unsigned>(65 - precision); }

std::uint32_t code_of(std::string_view member) {
  const std::uint64_t hash = XXH3_64bits(member.data(), member.size());
  const auto rank = static_cast<unsigned>(std::countl_zero(hash << kCodePrecision)) + 1;
  return static_cast<std::uint32_t>(hash >> (64 - kCodePrecision)) << kRankBits |
         std::min(rank, greatest_rank(kCodePrecision));
}

// Offers a rank from a sketch of `extra` more bits of precision: those bits now lead the rest.
void offer(std::span<std::uint8_t> registers, std::size_t index, unsigned rank, int extra) {
  const std::size_t dropped = index & (register_count(extra) - 1);
  rank = static_cast<unsigned>(extra) +
         (dropped == 0 ? rank : 1 - static_cast<unsigned>(std::bit_width(dropped)));
  std::uint8_t& kept = registers[index >> extra];
  kept = std::max(kept, static_cast<std::uint8_t>(rank));
}

void offer_code(std::span<std::uint8_t> registers, int precision, std::uint32_t code) {
  offer(registers, code >> kRankBits, code & kRankMask, kCodePrecision - precision);
}

void offer_all(std::span<std::uint8_t> registers, int precision, const Distinct::Parts& other) {
  for (const std::uint32_t code : other.hashes) offer_code(registers, precision, code);
  if (other.registers.size() == registers.size()) {
    const std::uint8_t* const source = other.registers.data();
    return DistinctKernel::raise(registers, {&source, 1});
  }
  for (std::size_t i = 0; i < other.registers.size(); ++i) {
    if (other.registers[i] != 0)
      offer(registers, i, other.registers[i], other.precision - precision);
  }
}

void merge_codes(std::vector<std::uint32_t>& target, std::span<const std::uint32_t> source) {
  using Kernel = detail::InterleavedUnion<std::uint32_t>;
  if (source.empty()) return;
  if (target.empty()) return target.assign(source.begin(), source.end());
  const std::size_t size = target.size() + source.size();
  detail::SmallVector<std::uint32_t, 256> buffer(2 * (size + Kernel::kInputPadding) +
                                                 Kernel::kOutputPadding);
  std::uint32_t* const left = buffer.data();
  std::uint32_t* const right = left + target.size() + Kernel::kInputPadding;
  std::uint32_t* const output = right + source.size() + Kernel::kInputPadding;
  Kernel::write_padding(std::ranges::copy(target, left).out);
  Kernel::write_padding(std::ranges::copy(source, right).out);
  detail::PrefetchQueue prefetches;
  target.assign(output, Kernel::merge_contiguous({left, target.size()}, {right, source.size()},
                                                 output, prefetches));
}

// What empty registers count for in Otmar Ertl's improved estimator, which needs no bias tables.
double weight_of_zeros(double share) {
  double sum = share;
  double factor = 1;
  for (double previous = -1; sum != previous; factor *= 2) {
    previous = sum;
    share *= share;
    sum += share * factor;
  }
  return sum;
}

bool is_valid(const Distinct::Parts& parts) {
  const auto [precision, codes, registers] = parts;
  if (precision == 0) return codes.empty() && registers.empty();
  if (precision < Distinct::kLeastPrecision || precision > Distinct::kGreatestPrecision)
    return false;
  if (!registers.empty()) {
    return codes.empty() && registers.size() == register_count(precision) &&
           DistinctKernel::greatest(registers) - 1U < greatest_rank(precision);
  }
  return codes.size() <= get_max_code_count(precision) && detail::is_strictly_sorted(codes) &&
         std::ranges::all_of(codes, [](std::uint32_t code) {
           return (code & kRankMask) - 1 < greatest_rank(kCodePrecision);
         });
}

}  // namespace

Distinct::Distinct(int precision) : precision_(precision) {
  if (precision < kLeastPrecision || precision > kGreatestPrecision) {
    throw InvalidArgument("a Distinct's precision is from 4 to 18, not " +
                          std::to_string(precision));
  }
}

void Distinct::insert(std::string_view member, Distinct* delta) {
  precision_ = precision();
  const std::uint32_t code = code_of(member);
  if (delta != nullptr) delta->join({precision_, {&code, 1}, {}});
  if (!lines_.empty()) return offer_code(writable_registers(), precision_, code);
  const auto at =
      hashes_.begin() + (detail::find_partition_point<std::uint32_t>(
                             hashes_, [&](std::uint32_t other) { return other < code; }) -
                         hashes_.data());
  if (at != hashes_.end() && *at == code) return;
  hashes_.insert(at, code);
  if (hashes_.size() > get_max_code_count(precision_)) use_registers();
}

bool operator==(const Distinct& a, const Distinct& b) {
  return a.precision_ == b.precision_ && a.hashes_ == b.hashes_ &&
         std::ranges::equal(a.registers(), b.registers());
}

void Distinct::merge_parts(const Parts& other) {
  if (!is_valid(other)) throw InvalidArgument("these are not the parts of a Distinct");
  join(other);
}

void Distinct::join(const Parts& other) {
  if (other.precision == 0) return;
  if (precision_ == 0 || other.precision < precision_) lower_precision(other.precision);
  if (lines_.empty() && other.registers.empty()) {
    merge_codes(hashes_, other.hashes);
    if (hashes_.size() > get_max_code_count(precision_)) use_registers();
    return;
  }
  if (lines_.empty()) use_registers();
  offer_all(writable_registers(), precision_, other);
}

Distinct Distinct::merge_many(std::span<const Distinct* const> sketches) {
  Distinct result = *sketches.front();
  int precision = kGreatestPrecision;
  for (const Distinct* sketch : sketches) {
    if (sketch->precision_ != 0) precision = std::min(precision, sketch->precision_);
  }
  std::vector<const std::uint8_t*> alike;
  alike.reserve(sketches.size());
  for (const Distinct* sketch : sketches.subspan(1)) {
    const std::size_t size = register_count(precision);
    if (result.registers().size() == size && sketch->registers().size() == size) {
      alike.push_back(sketch->registers().data());
    } else {
      result.merge(*sketch);
    }
  }
  DistinctKernel::raise(result.writable_registers(), alike);
  return result;
}

void Distinct::lower_precision(int precision) {
  if (!lines_.empty()) {
    Distinct coarse(precision);
    coarse.use_registers();
    offer_all(coarse.writable_registers(), precision, parts());
    lines_ = std::move(coarse.lines_);
  }
  precision_ = precision;
}

void Distinct::use_registers() {
  lines_.resize((register_count(precision_) + sizeof(Line) - 1) / sizeof(Line));
  for (const std::uint32_t code : hashes_) offer_code(writable_registers(), precision_, code);
  hashes_ = std::vector<std::uint32_t>();
}

std::uint64_t Distinct::estimate() const {
  if (lines_.empty()) return hashes_.size();
  const auto [zeros, inverse_sum] = DistinctKernel::census(registers());
  const auto size = static_cast<double>(registers().size());
  const auto empty = static_cast<double>(zeros);
  const double weight = inverse_sum - empty + size * weight_of_zeros(empty / size);
  const double estimate = size * size / (2 * std::numbers::ln2 * (1 + 1.079 / size) * weight);
  return estimate < 0x1p64 ? static_cast<std::uint64_t>(std::round(estimate))
                           : std::numeric_limits<std::uint64_t>::max();
}

}  // namespace splitkey
