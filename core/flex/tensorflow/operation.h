#pragma once

#include "core/flex/proto/node_def.h"
#include "core/foreign/message.h"

namespace tensorstep::flex {

/// A NodeDef checked against its OpDef, because the eager API trusts its caller.
class Operation {
public:
    /// Fails on a missing attribute, or on a number of inputs other than the attributes imply.
    Operation(const NodeDef& def, std::string_view definition, int inputCount, int outputCount);

    const std::string& name() const { return name_; }
    /// Invalid when only the input itself tells.
    TfType inputType(int position) const { return inputTypes_[position]; }
    int outputCount() const { return outputCount_; }

    /// Its part of an Execute request: from the name to the number of outputs.
    void put(foreign::Message& request) const;

private:
    std::string name_;
    std::vector<Attribute> attributes_;
    std::vector<TfType> inputTypes_;
    int outputCount_;
};

} // namespace tensorstep::flex
