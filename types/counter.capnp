@0xf689d5370de52243;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

struct Counter {
  # Three lists of one length. For each lane, the greater (stamp, amount) wins a merge.

  lanes @0 :List(UInt64);  # strictly ascending
  stamps @1 :List(UInt64);
  amounts @2 :List(Int64);
}

struct BoundedCounter {
  # The stock is the sum of every amount here.

  kept @0 :Counter;
  gifts @1 :List(Gifts);  # strictly ascending by receiver

  struct Gifts {
    receiver @0 :UInt64;
    givers @1 :Counter;  # no amount is negative
  }
}
