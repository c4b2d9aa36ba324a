#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace splitkey::detail {

/// The file ACKNOWLEDGED in a database, which holds the sequence number of the last acknowledged
/// commit. It tells damage at the end of a log from a write that a power cut interrupted.
///
/// It is written after each commit and synced only on closing, so it is never ahead of the logs.
class AcknowledgedFile {
 public:
  /// Returns no number if the file is missing or unreadable, as in a database from 0.1.0.
  [[nodiscard]] static std::optional<std::uint64_t> read_sequence(const std::string& database_path);

  /// Creates or opens the file, and writes `sequence`. Throws `StoreError`.
  AcknowledgedFile(const std::string& database_path, std::uint64_t sequence);
  AcknowledgedFile(const AcknowledgedFile&) = delete;
  AcknowledgedFile& operator=(const AcknowledgedFile&) = delete;
  ~AcknowledgedFile();

  /// Returns false on an error, after which the file still has an earlier number.
  bool write_sequence(std::uint64_t sequence) const;

 private:
  int descriptor_;
};

}  // namespace splitkey::detail
