#pragma once

#include <stdexcept>

namespace splitkey {

/// The base of everything that splitkey throws.
///
/// A write that throws was rejected and changed nothing, unless the error is `UnknownOutcome`.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument that is malformed or beyond a stated limit.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A sum that does not fit in its type.
class Overflow : public Error {
 public:
  using Error::Error;
};

/// Bytes that are truncated, malformed, or a message of another type.
class DecodeError : public Error {
 public:
  using Error::Error;
};

/// A key opened as a type other than the one it holds.
class WrongType : public Error {
 public:
  using Error::Error;
};

/// An attempt, found only at run time, to split what cannot merge.
class Refused : public Error {
 public:
  using Error::Error;
};

/// A store that cannot be opened or reached, or that turns a request down.
class StoreError : public Error {
 public:
  using Error::Error;
};

/// A write that was sent and never confirmed. It counts once or not at all.
class UnknownOutcome : public StoreError {
 public:
  using StoreError::StoreError;
};

}  // namespace splitkey
