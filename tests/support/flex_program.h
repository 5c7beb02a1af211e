#pragma once

#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/flex_options.h"

#define SKIP_WITHOUT_TENSORFLOW()                                                                                      \
    if (qEnvironmentVariableIsEmpty("TENSORSTEP_LIBTENSORFLOW")) {                                                     \
        QSKIP("What needs TensorFlow did not run: TENSORSTEP_LIBTENSORFLOW is not set");                               \
    }

namespace tensorstep::test {

/// A model of Flex nodes on constants.
class FlexProgram {
public:
    int constant(const Tensor& value) { return model_.constant("constant", value); }
    int floats(Shape shape, const std::vector<float>& values) { return constant(Tensor::of(std::move(shape), values)); }
    int integers(const std::vector<int32_t>& values) { return constant(Tensor::of({std::ssize(values)}, values)); }
    int integer(int32_t value) { return constant(Tensor::scalar(value)); }

    /// Returns the first output; the others follow it.
    int op(const std::string& name, const std::vector<int>& inputs, const std::vector<DataType>& types,
           const Attributes& attributes)
    {
        std::vector<int> outputs(types.size());
        std::ranges::transform(types, outputs.begin(), [&](DataType type) { return model_.tensor({name, type}); });
        addFlexOp(model_, name, inputs, outputs, attributes);
        return outputs.empty() ? -1 : outputs[0];
    }

    int list(const std::string& name, const std::vector<int>& inputs,
             const std::vector<DataType>& types = {DataType::Variant})
    {
        return op(name, inputs, types, {{"element_dtype", DataType::Float32}, {"shape_type", DataType::Int32}});
    }

    void expect(int tensor, const Tensor& value)
    {
        model_.markOutput(tensor);
        expected_.push_back(value);
    }

    void expect(int tensor, Shape shape, const std::vector<float>& values)
    {
        expect(tensor, Tensor::of(std::move(shape), values));
    }

    ModelPtr build() const { return model_.build(); }

    /// Says what differs from the expectations, or what failed.
    QString mismatch(FlexMode mode) const
    {
        return errorOf([&] {
            const std::vector<Tensor> outputs = Interpreter(build(), Engine({.flex = mode}).resolver()).invoke({});
            for (size_t position = 0; position < outputs.size(); ++position) {
                const Tensor& got = outputs[position];
                const Tensor& wanted = expected_[position];
                require(got.type() == wanted.type() && got.shape() == wanted.shape(), "output {} is {} {}", position,
                        got.type(), got.shape());
                for (int64_t i = 0; i < got.count(); ++i) {
                    require(got.type() == DataType::Float32 ? std::abs(numberAt(got, i) - numberAt(wanted, i)) < 1e-5
                                                            : elementText(got, i) == elementText(wanted, i),
                            "element {} of output {} is {}", i, position, elementText(got, i));
                }
            }
        });
    }

private:
    ModelBuilder model_;
    std::vector<Tensor> expected_;
};

} // namespace tensorstep::test
