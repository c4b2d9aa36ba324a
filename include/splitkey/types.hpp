#pragma once

// The data types, with the trait and merge_all. Link splitkey::types.
//
// Every write takes a last, optional argument `delta`: a state of the same type into which the
// change alone is merged. Deltas can be sent in place of whole states, in any order, with repeats.

#include "splitkey/algebra/error.hpp"
#include "splitkey/algebra/lane.hpp"
#include "splitkey/algebra/merge_all.hpp"
#include "splitkey/algebra/mergeable.hpp"
#include "splitkey/algebra/parallel_merge.hpp"
#include "splitkey/algebra/partials.hpp"
#include "splitkey/types/bounded_counter.hpp"
#include "splitkey/types/counter.hpp"
#include "splitkey/types/distinct.hpp"
#include "splitkey/types/extreme.hpp"
#include "splitkey/types/feed.hpp"
#include "splitkey/types/fifo.hpp"
#include "splitkey/types/grow_set.hpp"
#include "splitkey/types/map.hpp"
#include "splitkey/types/register.hpp"
#include "splitkey/types/set.hpp"
#include "splitkey/types/top_k.hpp"
#include "splitkey/types/unique.hpp"
