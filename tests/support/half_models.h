#pragma once

#include "tests/support/model_builder.h"

namespace tensorstep::test {

/// x[1, 4] → 0: NEG → 1: SQUARE → 2: MEAN → 3: + epsilon → 4: RSQRT → 5: × x
inline ModelBuilder normalizingModel(float epsilon)
{
    ModelBuilder model;
    const auto apply = [&](Op op, const std::vector<int>& inputs, int64_t width, const std::string& options = {}) {
        const int output = model.tensor({toString(op), DataType::Float32, {1, width}});
        model.op(op, inputs, {output}, options);
        return output;
    };
    const int x = model.input({"x", DataType::Float32, {1, 4}});
    const int squares = apply(Op::Square, {apply(Op::Neg, {x}, 4)}, 4);
    const int mean =
        apply(Op::Mean, {squares, model.constant("axis", Tensor::of<int32_t>({1}, {1}))}, 1, "keep_dims: true");
    const int safe = apply(Op::Add, {mean, model.constant("epsilon", Tensor::scalar(epsilon))}, 1);
    model.markOutput(apply(Op::Mul, {apply(Op::Rsqrt, {safe}, 1), x}, 4));
    return model;
}

} // namespace tensorstep::test
