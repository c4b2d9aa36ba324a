@0xe9fb5fc46a7d8fe8;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("splitkey::schema");

using import "values.capnp".Values;

struct Extreme {
  # A Max or a Min.

  value @0 :Values;  # one element, or none
}

struct Register {
  time @0 :Int64;
  value @1 :Values;  # one element, or none
}
