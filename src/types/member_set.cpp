#include "splitkey/types/detail/member_set.hpp"

template class splitkey::detail::MemberSet<std::string>;
