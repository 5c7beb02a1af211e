#pragma once

// What is slow? The cost of each node and each operator type, from shapes or from measured inferences.

#include "core/analysis/profile/timing.h"
#include "core/base/path.h"

namespace tensorstep {

constexpr std::string_view kTimingCaveat =
    "Times are those of TensorStep's interpreter on this machine, not of TFLite or of a device.";

/// One node, or several summed, in one inference. Counts are doubles because a loop multiplies them.
struct ProfileRow {
    /// The first of its nodes.
    NodeId id;
    int64_t nodes = 0;
    /// 0 unless measured.
    int64_t calls = 0;
    double macs = 0;
    double parameters = 0;
    double bytesMoved = 0;
    double milliseconds = 0;

    void add(const ProfileRow& other);
};

struct Profile {
    int entry = 0;
    /// Of a whole inference; none when the profile is from shapes alone.
    std::optional<double> medianMilliseconds;
    /// Ascending by id.
    std::vector<ProfileRow> nodes;
    /// One for each operator name; slowest first, then by MACs.
    std::vector<ProfileRow> operators;
    /// Here a constant that several nodes share is one set of parameters.
    ProfileRow total;

    /// Null for a node that is not in the profile.
    const ProfileRow* find(NodeId id) const;
};

/// The entry and the subgraphs that it may call, each node once.
Profile estimateProfile(const Model& model, int entry);
/// The nodes that ran, with the shapes that they had and as often as they ran.
Profile measuredProfile(const Model& model, int entry, const Timing& timing);

/// One line for each node. The columns of measurements are empty in an estimate.
void writeProfileCsv(const Model& model, const Profile& profile, const Path& path);
/// Chrome's trace format: the nodes' median times end to end, with called subgraphs inside their first caller.
void writeChromeTrace(const Model& model, const Profile& profile, const Path& path);

} // namespace tensorstep
