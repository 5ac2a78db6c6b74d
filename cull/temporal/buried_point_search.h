// The vector kernels of a sight forecast.
#pragma once

#include <span>

#include "cull/temporal/sight_forecast.h"

namespace ridgeline {

// As SightForecast::Aim. It only guesses, and so may round as it likes, and ignore patches and
// bending.
void SearchForBuriedPoints(const World& world, Curvature curvature, const MovingPoint& from,
                           std::span<const MovingPoint> to, std::span<float> fractions);

struct PostSurvey {
  float lowest_m;  // NaN if any is a void
  // The greatest between neighbours along each axis, to a float's rounding.
  float step_u_m;
  float step_v_m;
};

// Of the 4 × 4 posts from this one.
PostSurvey SurveyPosts(const Sheet& sheet, int west, int north);

}  // namespace ridgeline
