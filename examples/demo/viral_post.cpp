// A stream of likes, follows, unfollows and high scores in which one post gets 100 times the
// traffic of each other. Its keys are split, and the merged values checked against a plain tally.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <splitkey/splitkey.hpp>
#include <string>
#include <vector>

namespace {

using namespace splitkey;

constexpr std::size_t kPosts = 100;
constexpr std::size_t kHeat = 100;
constexpr std::size_t kSubKeys = 8;
constexpr int kEvents = 200'000;

struct Post {
  Post(const Client& client, std::size_t number)
      : likes(client.key<Counter>(fmt::format("likes:{}", number))),
        fans(client.key<Set<std::string>>(fmt::format("fans:{}", number))),
        best(client.key<Max<std::int64_t>>(fmt::format("best:{}", number))) {}

  void happen(std::mt19937_64& random) {
    const std::string user = fmt::format("user{}", random() % 20'000);
    const std::uint64_t kind = random() % 10;
    if (kind < 6) {
      likes.add_async(1);
      ++tallied_likes;
    } else if (kind < 8) {
      fans.insert_async(user);
      tallied_fans.insert(user);
    } else if (kind < 9) {
      fans.erase_async(user);
      tallied_fans.erase(user);
    } else {
      const auto score = static_cast<std::int64_t>(random() % 1'000'000);
      best.update_async(score);
      tallied_best = std::max(tallied_best, std::optional(score));
    }
  }

  [[nodiscard]] bool agrees() const {
    return likes.read().value() == tallied_likes && best.read().value() == tallied_best &&
           std::ranges::equal(fans.read(), tallied_fans);
  }

  Key<Counter> likes;
  Key<Set<std::string>> fans;
  Key<Max<std::int64_t>> best;
  std::int64_t tallied_likes = 0;
  std::set<std::string> tallied_fans;
  std::optional<std::int64_t> tallied_best;
};

template <class T>
void draw(const Key<T>& key, const std::string& merged) {
  const auto sub_keys = key.inspect();
  double writes = 0;
  for (const auto& sub_key : sub_keys) writes += static_cast<double>(sub_key.writes);
  fmt::print("\n{} = {}, from {:.0f} writes\n", key.name(), merged, writes);
  for (std::size_t i = 0; i < sub_keys.size(); ++i) {
    const double share = static_cast<double>(sub_keys[i].writes) / writes;
    fmt::print("  sub-key {} {:5.1f}% {}\n", i, 100 * share,
               std::string(static_cast<std::size_t>(share * 200), '#'));
  }
}

bool run(const Client& client) {
  std::vector<Post> posts;
  posts.reserve(kPosts);
  for (std::size_t number = 0; number < kPosts; ++number) posts.emplace_back(client, number);
  const Post& viral = posts.front();
  viral.likes.split(kSubKeys);
  viral.fans.split(kSubKeys);
  viral.best.split(kSubKeys);

  fmt::print(
      "{} events on {} posts. Post 0 gets {} times the traffic of each other post,\n"
      "so its keys have {} sub-keys.\n",
      kEvents, kPosts, kHeat, kSubKeys);
  std::mt19937_64 random(1);
  for (int event = 1; event <= kEvents; ++event) {
    const std::size_t pick = random() % (kPosts + kHeat - 1);
    posts[pick < kPosts ? pick : 0].happen(random);
    if (event % 500 == 0) client.flush();
  }

  draw(viral.likes, fmt::format("{} likes", viral.likes.read().value()));
  draw(viral.fans, fmt::format("{} followers", viral.fans.size()));
  draw(viral.best, fmt::format("{} points", viral.best.read().value().value_or(0)));
  const auto agreeing = std::ranges::count_if(posts, &Post::agrees);
  fmt::print("\nThe merged values of {} of {} posts equal an independent tally.\n", agreeing,
             kPosts);
  return agreeing == std::ssize(posts);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw InvalidArgument("usage: demo URL, where the URL is of an empty store");
  return run(connect(argv[1])) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
