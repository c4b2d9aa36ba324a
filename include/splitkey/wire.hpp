#pragma once

// The types as bytes: encode, decode and merge_encoded. Link splitkey::wire.

#include "splitkey/types.hpp"
#include "splitkey/wire/codec.hpp"
#include "splitkey/wire/codecs/composites.hpp"
#include "splitkey/wire/codecs/counters.hpp"
#include "splitkey/wire/codecs/distinct.hpp"
#include "splitkey/wire/codecs/feed.hpp"
#include "splitkey/wire/codecs/sets.hpp"
#include "splitkey/wire/codecs/singles.hpp"
#include "splitkey/wire/codecs/top_k.hpp"
#include "splitkey/wire/codecs/unsplittable.hpp"
#include "splitkey/wire/message.hpp"
