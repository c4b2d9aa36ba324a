#pragma once

// Everything: the types, their messages, and keys in stores. Link splitkey::splitkey.

#include "splitkey/keys/client.hpp"
#include "splitkey/types.hpp"
#include "splitkey/wire.hpp"
