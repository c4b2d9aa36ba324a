@0x814ea2aed678b0b6;

using import "/splitkey/schema/counter.capnp".Counter;

interface Shard {
  partial @0 () -> (likes :Counter);
}
