#include "server/rpc/answer.h"
#include "server/rpc/reply_fields.h"
#include "server/rpc/request_fields.h"

namespace ridgeline {
namespace {

absl::StatusOr<MatrixQuery> ToQuery(const v1::CheckSightMatrixRequest& request) {
  // Before they are copied, since an empty one takes two bytes.
  RETURN_IF_ERROR(Check(request.views_size() <= std::max(request.observers().x_size(), 1),
                        "the number of views", request.views_size(),
                        "0, 1 or that of the observers"));
  std::vector<FieldOfView> views(request.views_size());
  std::ranges::transform(request.views(), views.begin(), ToView);
  return WithFrameAndOptions(
      MatrixQuery{.observers = View(request.observers()),
                  .targets = View(request.targets()),
                  .max_range_m = request.has_max_range_m() ? request.max_range_m() : HUGE_VAL,
                  .want_no_data = request.want_no_data(),
                  .want_details = request.want_details(),
                  .views = std::move(views)},
      request);
}

size_t Write(const World& world, const MatrixAnswer& answer,
             v1::CheckSightMatrixResponse& response) {
  WriteStatuses(answer.observer_statuses, response.mutable_observer_statuses());
  WriteStatuses(answer.target_statuses, response.mutable_target_statuses());
  response.set_row_bytes(answer.row_bytes);
  response.set_visible(answer.visible.data(), answer.visible.size());
  response.set_no_data(answer.no_data.data(), answer.no_data.size());
  WriteStatuses(answer.statuses, response.mutable_statuses());
  WriteIds(world, answer.hit_features, response.mutable_hit_classes(),
           response.mutable_hit_feature_ids());
  WriteColumn(answer.transmittances, response.mutable_transmittances());
  return answer.observer_statuses.size() * answer.target_statuses.size();
}

}  // namespace

void Handle(const v1::CheckSightMatrixRequest& request, v1::CheckSightMatrixResponse& response,
            const Call& call, const Respond& respond) {
  Answer(ToQuery(request), Write, response, call, respond);
}

}  // namespace ridgeline
