@0xf33f8b704084420d;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

using Counters = import "counter.capnp";
using Sets = import "set.capnp";
using Singles = import "single.capnp";
using import "values.capnp".Values;

struct Message {
  # The root of what `encode` returns.

  version @0 :UInt16;  # of the format: 1
  type @1 :Text;  # such as "counter", "set<string>" or "map<string,max<int64>>"
  state @2 :State;
}

struct State {
  union {
    none @0 :Void;  # never valid
    counter @1 :Counters.Counter;
    boundedCounter @2 :Counters.BoundedCounter;
    growSet @3 :Sets.GrowSet;
    set @4 :Sets.Set;
    extreme @5 :Singles.Extreme;
    register @6 :Singles.Register;
    distinct @7 :import "distinct.capnp".Distinct;
    topK @8 :import "top_k.capnp".TopK;
    feed @9 :import "feed.capnp".Feed;
    fifo @10 :Values;  # oldest first
    unique @11 :Values;  # strictly ascending
    map @12 :Map;
    tuple @13 :Tuple;
    partials @14 :Partials;
    custom @15 :Custom;
  }
}

struct Map {
  names @0 :Values;  # strictly ascending
  values @1 :List(State);  # one for each name
}

struct Tuple {
  parts @0 :List(State);
}

struct Partials {
  # Three lists of one length. For each lane, the greater stamp wins a merge.

  lanes @0 :List(UInt64);  # strictly ascending
  stamps @1 :List(UInt64);
  partials @2 :List(State);
}

struct Custom {
  # A user's type, in the bytes that its codec gives.

  bytes @0 :Data;
}
