#include "stores/rocks/acknowledged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "stores/rocks/database_error.hpp"
#include "stores/words.hpp"

namespace splitkey::detail {
namespace {

std::string get_file_path(const std::string& database_path) {
  return database_path + "/ACKNOWLEDGED";
}

}  // namespace

std::optional<std::uint64_t> AcknowledgedFile::read_sequence(const std::string& database_path) {
  std::string line;
  std::getline(std::ifstream(get_file_path(database_path)), line);
  return to_number(line);
}

AcknowledgedFile::AcknowledgedFile(const std::string& database_path, std::uint64_t sequence)
    : descriptor_(
          open(get_file_path(database_path).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644)) {
  if (descriptor_ >= 0 && write_sequence(sequence)) return;
  const std::string cause = std::generic_category().message(errno);
  if (descriptor_ >= 0) close(descriptor_);
  throw_database_error("write to", database_path, cause);
}

AcknowledgedFile::~AcknowledgedFile() {
  fdatasync(descriptor_);
  close(descriptor_);
}

bool AcknowledgedFile::write_sequence(std::uint64_t sequence) const {
  const std::string line = fmt::format("{:020}\n", sequence);
  return pwrite(descriptor_, line.data(), line.size(), 0) == std::ssize(line);
}

}  // namespace splitkey::detail
