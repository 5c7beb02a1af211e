#pragma once

#include <span>
#include <string_view>
#include <utility>

namespace tensorstep {

struct Skeleton {
    /// By keypoint.
    std::span<const std::string_view> names;
    std::span<const std::pair<int, int>> bones;
};

/// COCO's body for 17 keypoints and MediaPipe's hand for 21; else empty.
Skeleton skeletonOf(size_t keypoints);

} // namespace tensorstep
