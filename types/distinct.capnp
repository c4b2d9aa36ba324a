@0xef87213d8383a49d;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

struct Distinct {
  # A HyperLogLog over 64-bit XXH3. At most one of the two arrays is in use.

  precision @0 :UInt8;  # 4 to 18, or 0 in the identity

  hashes @1 :List(UInt32);
  # Strictly ascending; at most 2^precision / 8. Each holds a hash's top 26 bits, above 6 bits for
  # the position of the first 1 among its other 38 (1 to 39).

  registers @2 :List(UInt8);
  # 2^precision of them. Each is the greatest position of the first 1 after the top `precision`
  # bits, among the hashes whose top bits are its index, or 0.
}
