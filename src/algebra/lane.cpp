#include "splitkey/algebra/lane.hpp"

#include "base/entropy.hpp"

namespace splitkey {

Lane Lane::fresh() { return Lane{detail::draw_random_id()}; }

}  // namespace splitkey
