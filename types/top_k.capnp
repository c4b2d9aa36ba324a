@0x9e84b4a24b4980e9;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

using import "values.capnp".Values;

struct TopK {
  # Two lists of one length: highest score first, then least member first. No member repeats.

  capacity @0 :UInt64;  # 0 in the identity
  members @1 :Values;
  scores @2 :List(Int64);
}
