@0x9c6707c5e6c64e91;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

using import "values.capnp".Values;

struct GrowSet {
  members @0 :Values;  # strictly ascending
}

struct Set {
  # A dot names one insert: its high 24 bits index `lanes`, and its low 40 count that lane's inserts
  # from 1. An entry stays in a merge if both sides have it, or the other has not seen its dot.

  lanes @0 :List(UInt64);  # strictly ascending, each with at least one range
  seen @1 :List(Range);  # ascending, each within one lane; no two touch

  union {
    # Strictly ascending by (member, dot), with every dot in `seen`.
    unsignedEntries @2 :List(UnsignedEntry);
    signedEntries @3 :List(SignedEntry);
    stringEntries @4 :List(StringEntry);
  }

  struct Range {
    first @0 :UInt64;
    last @1 :UInt64;
  }

  struct UnsignedEntry {
    member @0 :UInt64;
    dot @1 :UInt64;
  }

  struct SignedEntry {
    member @0 :Int64;
    dot @1 :UInt64;
  }

  struct StringEntry {
    member @0 :Data;
    dot @1 :UInt64;
  }
}
