#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

namespace tensorstep {

/// Maps between a tensor's stored numbers and the real values they stand for: per tensor, per channel or by block.
/// For a tensor that is not quantized it is the identity. Cheap to copy, and independent of the model's lifetime.
class RealMapping {
public:
    RealMapping() = default;
    /// For values of `shape`, which may differ from the stored one. Parameters that do not fit it give the identity.
    RealMapping(const Model& model, TensorId id, const Shape& shape);
    /// Without a model, block scales are out of reach and give the identity.
    RealMapping(const TensorInfo& info, const Shape& shape);
    /// For reading a value from a run: the identity where `real` numerics left real values in a quantized tensor.
    static RealMapping ofValue(const Model& model, TensorId id, const Tensor& value);

    bool isQuantized() const { return static_cast<bool>(scales_); }
    /// Whether all elements share one scale and zero point.
    bool isUniform() const { return axes_.empty(); }
    double scaleAt(int64_t element) const;
    int64_t zeroPointAt(int64_t element) const;
    double toReal(double stored, int64_t element) const;

    /// Real values as float32; floats, and a tensor that is not quantized, are returned as they are.
    Tensor dequantize(const Tensor& stored) const;
    /// Real values in the stored `type`, rounded half away from zero and saturated.
    Tensor quantize(const Tensor& real, DataType type) const;

private:
    /// One axis along which the parameters vary.
    struct Axis {
        /// Elements between one parameter and the next.
        int64_t step = 1;
        int64_t parameters = 1;
    };

    void useBlocks(const Model& model, int subgraph, const BlockQuantization& blocks, const Shape& shape);
    int64_t parameterOf(int64_t element) const;

    Tensor scales_;
    Tensor zeroPoints_;
    std::vector<Axis> axes_;
};

/// Fails for a tensor whose quantization is custom, where RealMapping's identity would pass for the real values.
void requireKnownQuantization(const TensorInfo& info);
/// Whether a value of this type would be the real values of a quantized tensor, instead of its stored numbers.
bool standsForRealValues(const TensorInfo& info, DataType type);
/// The value as the file declares it: such real values quantized, and any other value unchanged.
Tensor storedForm(const TensorInfo& info, const Tensor& value);

} // namespace tensorstep
