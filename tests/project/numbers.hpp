#pragma once
#include "generator.hpp"

Generator count_to(long last);
long sum_of_squares(long last);
