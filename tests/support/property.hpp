#pragma once

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <sstream>

namespace splitkey::test {

/// Checks a RapidCheck property from a fixed seed.
template <class Property>
void check_property(Property property, int cases = 100, int size = 100) {
  rc::detail::TestParams params;
  params.seed = 20270104;
  params.maxSuccess = cases;
  params.maxSize = size;
  const auto result =
      rc::detail::checkTestable(std::move(property), rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  INFO(message.str());
  CHECK(result.template is<rc::detail::SuccessResult>());
}

}  // namespace splitkey::test
