#pragma once

// What is refused, why, and what to use instead. These are macros because static_assert takes only
// a literal, and the compiler and the program must say the same words.

#define SPLITKEY_REFUSE_FIFO                                                                   \
  "a Fifo cannot be split or merged: sub-keys have no common order; use a Feed, or one queue " \
  "for each consumer"

#define SPLITKEY_REFUSE_UNIQUE \
  "a Unique cannot be split or merged: two sub-keys can both say yes; use one key for each value"

#define SPLITKEY_REFUSE_ORDERED                                                              \
  "add_and_get and compare_and_set are refused on a key that may be split: the exact value " \
  "right after a write needs every sub-key; use add then read, or a whole key"

#define SPLITKEY_REFUSE_WHOLE                                                                 \
  "a whole key cannot be split: its ordered operations need every write in one place; use a " \
  "key that may be split, with add then read"

#define SPLITKEY_REFUSE_UNKNOWN                                                                \
  "this type cannot be split or merged: it has not opted in, so its merge is not known to be " \
  "safe; give it merge() and ==, run check_laws, and set splitkey::enable_merge for it"

#define SPLITKEY_REFUSE_PART                                                                    \
  "in a key, each part of a Map or tuple must be a lane type whose writes need no answer: the " \
  "members of a set or feed and the stock of a BoundedCounter cannot live in one partial; use " \
  "a key of its own for that part"
