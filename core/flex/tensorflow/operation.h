#pragma once

#include "core/flex/proto/node_def.h"
#include "core/flex/tensorflow/library.h"
#include "core/runtime/tensor.h"

namespace tensorstep::flex {

/// TensorFlow's serialized OpDef. Loads the library; fails when there is none, or it does not know the operator.
std::string operatorDefinition(const std::string& name);

/// A NodeDef checked against its OpDef, because the eager API trusts its caller.
class Operation {
public:
    /// Fails on a missing attribute, or on a number of inputs other than the attributes imply.
    Operation(const NodeDef& def, std::string_view definition, int inputCount, int outputCount);

    const std::string& name() const { return name_; }
    /// Invalid when only the input itself tells.
    TfType inputType(int position) const { return inputTypes_[position]; }

    /// On TensorFlow's thread.
    std::vector<Tensor> execute(const TfApi& api, TfContext* context, const std::vector<Tensor>& inputs) const;

private:
    std::string name_;
    std::vector<Attribute> attributes_;
    std::vector<TfType> inputTypes_;
    int outputCount_;
};

} // namespace tensorstep::flex
