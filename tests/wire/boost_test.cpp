#include "splitkey/wire/boost.hpp"

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/archive/text_iarchive.hpp>
#include <boost/archive/text_oarchive.hpp>
#include <boost/archive/xml_iarchive.hpp>
#include <boost/archive/xml_oarchive.hpp>
#include <catch2/catch.hpp>
#include <limits>
#include <sstream>

#include "support/samples.hpp"

namespace splitkey::test {
namespace {

namespace archive = boost::archive;
using boost::serialization::make_nvp;

template <class Out, class In, class T>
bool comes_back(const T& state) {
  std::stringstream stream;
  {
    Out out(stream);
    out << make_nvp("first", state) << make_nvp("second", state);
  }
  T first{};
  T second{};
  In in(stream);
  in >> make_nvp("first", first) >> make_nvp("second", second);
  return first == state && second == state;
}

template <class T>
void check_every_archive(const T& state) {
  CHECK(comes_back<archive::text_oarchive, archive::text_iarchive>(state));
  CHECK(comes_back<archive::xml_oarchive, archive::xml_iarchive>(state));
  CHECK(comes_back<archive::binary_oarchive, archive::binary_iarchive>(state));
}

TEST_CASE("every type comes back from a Boost archive") {
  AllTypes::run([]<class T>() {
    INFO(Codec<T>::name());
    CHECK(comes_back<archive::text_oarchive, archive::text_iarchive>(sample<T>(1)));
  });
}

TEST_CASE("infinity and large states come back from text, XML and binary archives") {
  Max<double> best;
  best.update(std::numeric_limits<double>::infinity());
  check_every_archive(best);

  GrowSet<std::uint64_t> large;
  for (std::uint64_t i = 0; i < 250'000; ++i) large.insert(i);
  check_every_archive(large);
}

TEST_CASE("an archive of another type throws and changes nothing") {
  std::stringstream stream;
  const auto counter = sample<Counter>(1);
  archive::binary_oarchive(stream) << counter;
  auto target = sample<Distinct>(1);
  CHECK_THROWS_AS(archive::binary_iarchive(stream) >> target, DecodeError);
  CHECK(target == sample<Distinct>(1));
}

}  // namespace
}  // namespace splitkey::test
