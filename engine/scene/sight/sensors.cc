#include "engine/scene/sight/sensors.h"

#include <algorithm>

namespace ridgeline::scene {

Sensors::Sensors(const Tick& tick, const SightQuestion& question, const Endpoint& observer)
    : eye_(observer.point.at),
      curvature_(question.curvature),
      sees_all_round_(observer.entity->spec().sensors.empty() && question.sensors.names.empty()) {
  for (const Sensor& sensor : observer.entity->spec().sensors) {
    if (!question.sensors.Has(sensor.name)) continue;
    FieldOfView view = sensor.view;
    view.aim.heading_deg += sensor.scan_deg_per_s * tick.time.to_s;
    lookouts_.emplace_back(view, sensor.is_stabilised
                                     ? Attitude{tick.frame.NorthBearings(Points({{eye_}}))[0]}
                                     : observer.entity->end().attitude);
  }
}

bool Sensors::Cover(const Endpoint& target) const {
  const Vector3 step = target.point.at - eye_;
  return sees_all_round_ || std::ranges::any_of(lookouts_, [&](const Lookout& lookout) {
           return lookout.Covers(step, curvature_.Sag(PlanDot(step, step)));
         });
}

}  // namespace ridgeline::scene
