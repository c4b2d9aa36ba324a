@0xeeb970ac36ca2ec9;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

struct Values {
  # An array of one element type. Integers of under 32 bits are widened, and so are floats.

  union {
    uint64s @0 :List(UInt64);
    int64s @1 :List(Int64);
    uint32s @2 :List(UInt32);
    int32s @3 :List(Int32);
    float64s @4 :List(Float64);
    strings @5 :List(Data);
  }
}
