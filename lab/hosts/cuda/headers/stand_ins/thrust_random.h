// Thrust's random numbers are C++'s here. The default engine is the same, but a distribution gives other values.
#pragma once
#include <random>

#include "thrust.h"

namespace thrust {
inline namespace random {
using std::minstd_rand, std::normal_distribution, std::uniform_int_distribution, std::uniform_real_distribution;
using default_random_engine = minstd_rand;
}
}
