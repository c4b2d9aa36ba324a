#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

/// The load on each node at one moment.
struct Sample {
  double seconds;
  std::size_t sub_keys;
  std::vector<double> commits;  ///< a second

  [[nodiscard]] double busiest() const { return std::ranges::max(commits); }
};

/// An SVG picture with a line for each node.
inline std::string chart(std::span<const Sample> samples) {
  constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                "#56b4e9", "#cc79a7", "#555555", "#b8a800"};
  constexpr int kStep = 2'000;
  const double peak = std::ranges::max_element(samples, {}, &Sample::busiest)->busiest();
  const int top = (static_cast<int>(peak) / kStep + 1) * kStep;
  const auto x = [&](double seconds) { return 60 + 640 * seconds / samples.back().seconds; };
  const auto y = [&](double commits) { return 250 - 200 * commits / top; };
  const auto label = [](double at_x, double at_y, const char* anchor, const std::string& text) {
    return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", at_x, at_y,
                       anchor, text);
  };

  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 290' font-family='sans-serif' "
      "font-size='12'>\n<rect width='720' height='290' fill='white'/>\n" +
      label(60, 20, "start", "Commits a second on each node, while one key goes viral and cools");
  for (int commits = 0; commits <= top; commits += kStep) {
    svg += fmt::format("<path d='M60 {:.0f}H700' stroke='#e4e4e4'/>\n", y(commits));
    svg += label(54, y(commits) + 4, "end", std::to_string(commits));
  }
  for (int seconds = 0; seconds <= samples.back().seconds; seconds += 5) {
    svg += label(x(seconds), 270, "middle", fmt::format("{} s", seconds));
  }
  for (std::size_t i = 1; i < samples.size(); ++i) {
    if (samples[i].sub_keys == samples[i - 1].sub_keys) continue;
    const double at = x(samples[i].seconds);
    svg += fmt::format("<path d='M{:.0f} 46V250' stroke='#999' stroke-dasharray='3'/>\n", at);
    svg += label(at, 42, "middle", fmt::format("N = {}", samples[i].sub_keys));
  }
  for (std::size_t node = 0; node < samples.front().commits.size(); ++node) {
    svg += fmt::format("<polyline fill='none' stroke-width='1.5' stroke='{}' points='",
                       kColours.at(node % kColours.size()));
    for (const Sample& sample : samples)
      svg += fmt::format("{:.0f},{:.0f} ", x(sample.seconds), y(sample.commits[node]));
    svg += "'/>\n";
  }
  return svg + "</svg>\n";
}
