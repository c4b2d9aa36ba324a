@0xb16d34a1ee7abcd3;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

using import "values.capnp".Values;

struct Feed {
  positions @0 :List(Position);  # strictly ascending
  values @1 :Values;  # one for each position
  erased @2 :List(Position);  # strictly ascending, and none among `positions`

  struct Position {
    time @0 :Int64;
    id @1 :UInt64;
  }
}
