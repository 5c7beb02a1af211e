#include "core/analysis/results/skeleton.h"

#include <array>

namespace tensorstep {

Skeleton skeletonOf(size_t keypoints)
{
    static constexpr auto kJoints = std::to_array<std::string_view>(
        {"nose", "left eye", "right eye", "left ear", "right ear", "left shoulder", "right shoulder", "left elbow",
         "right elbow", "left wrist", "right wrist", "left hip", "right hip", "left knee", "right knee", "left ankle",
         "right ankle"});
    // clang-format off
    static constexpr auto kBody = std::to_array<std::pair<int, int>>({
        {0, 1}, {1, 3}, {0, 2}, {2, 4}, {5, 6}, {5, 11}, {6, 12}, {11, 12},
        {5, 7}, {7, 9}, {6, 8}, {8, 10}, {11, 13}, {13, 15}, {12, 14}, {14, 16}});
    static constexpr auto kHand = std::to_array<std::pair<int, int>>({
        {0, 1}, {0, 5}, {0, 17}, {5, 9}, {9, 13}, {13, 17}, {1, 2}, {2, 3}, {3, 4}, {5, 6}, {6, 7}, {7, 8},
        {9, 10}, {10, 11}, {11, 12}, {13, 14}, {14, 15}, {15, 16}, {17, 18}, {18, 19}, {19, 20}});
    // clang-format on
    constexpr size_t kHandPoints = 21;
    if (keypoints == kJoints.size()) {
        return {kJoints, kBody};
    }
    return keypoints == kHandPoints ? Skeleton{{}, kHand} : Skeleton();
}

} // namespace tensorstep
