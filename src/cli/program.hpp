#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "splitkey/keys/client.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace splitkey::cli {

/// The arguments of one command as parsed. A command uses the ones that it declared.
struct Arguments {
  std::string key;
  std::string text;
  std::vector<std::string> texts;
  std::optional<std::int64_t> number;
  std::optional<std::int64_t> time;
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> capacity;
  std::optional<std::int64_t> scale;
  bool flag = false;
};

/// The command line: declares commands, and runs the one that is called.
class Program {
 public:
  /// Declares one command's arguments, in order. Each is required unless its name is in brackets.
  class Command {
   public:
    Command(Program& program, CLI::App& app) : program_(program), app_(app) {}

    Command& key() { return text("KEY", program_.arguments_.key, "the key"); }
    Command& text(const std::string& name, const std::string& help) {
      return text(name, program_.arguments_.text, help);
    }
    Command& texts(const std::string& name, const std::string& help);
    Command& flag(const std::string& name, const std::string& help);
    Command& text(const std::string& name, std::string& into, const std::string& help);
    Command& number(const std::string& name, std::optional<std::int64_t> Arguments::* into,
                    const std::string& help,
                    std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                    std::int64_t most = std::numeric_limits<std::int64_t>::max());
    Command& choice(const std::string& name, std::string& into,
                    const std::vector<std::string>& choices);
    Command& argument(const std::string& name, const std::string& help,
                      std::function<void(std::string)> take);

    void runs(std::function<void(const Arguments&)> action);

   private:
    Program& program_;
    CLI::App& app_;
  };

  Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  Command command(const std::string& group, const std::string& name, const std::string& help);

  /// The store, for a command that may make keys.
  [[nodiscard]] Client store() const { return connect(url_); }
  /// The store, for a command that needs what is there; a missing database is not made.
  [[nodiscard]] Client existing_store() const { return connect(url_, {.access = Access::write}); }
  [[nodiscard]] Client store_to_read() const { return connect(url_, {.access = Access::read}); }

  void init_store() const { init(url_); }
  [[nodiscard]] std::optional<std::string> recover_store() const { return recover(url_); }

  /// Returns the exit status.
  int run(std::span<char* const> words);

 private:
  std::unique_ptr<CLI::App> app_;
  std::string url_ = "rocksdb:splitkey.db";
  Arguments arguments_;
  std::function<void(const Arguments&)> action_;
};

/// A call that makes no sense, whatever is stored.
class WrongCall : public Error {
 public:
  using Error::Error;
};

void add_load_command(Program& program);
void add_write_commands(Program& program);
void add_key_commands(Program& program);

}  // namespace splitkey::cli
