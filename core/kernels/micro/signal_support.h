#pragma once

// What TFLite Micro's signal operators share.

#include "core/kernels/support/custom_options.h"

#include <limits>

namespace tensorstep::kernels {

/// TFLite Micro finds an option by its place in the map, whose keys are sorted, and never looks at its name.
class SignalOptions {
public:
    /// Fails unless the node's options start with `names`.
    SignalOptions(const Node& node, std::initializer_list<std::string_view> names);

    int64_t integer(std::string_view name, int64_t least, int64_t most = std::numeric_limits<int32_t>::max()) const;
    bool flag(std::string_view name) const { return options_.flag(name); }

private:
    Options options_;
};

/// The extent of the first input's last axis, which may not be empty.
int64_t rowLength(const Node& node);
/// The first input's shape with another last extent.
Shape withRowLength(const Node& node, int64_t length);

/// What the node kept at its previous run; no value at the first.
Tensor recall(Node& node);
/// The same, or zeros at the first run. Fails when what was kept has another shape.
Tensor recall(Node& node, DataType type, const Shape& shape);
/// `what` names the value for the user.
void keep(Node& node, std::string_view what, Tensor value);

} // namespace tensorstep::kernels
