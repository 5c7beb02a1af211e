#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/tensor_source.h"
#include "core/io/input_source.h"
#include "core/io/npz.h"

namespace tensorstep {

/// An .npz file of A's tensors from another runtime, keyed t<index>, by tensor name or by signature name.
class TensorDump : public TensorSource {
public:
    TensorDump(const ComparedSide& a, const std::string& path);

    bool holds(int tensor) const { return positions_[tensor] >= 0; }
    /// The arrays that are named after no tensor.
    const std::vector<std::string>& strayNames() const { return strayNames_; }
    /// Stored numbers in the tensor's own type, or floats, which are real values. Fails for any other array.
    Tensor value(Write write) override;
    void release(Write write) override { read_.erase(write.tensor.tensor); }
    /// The inputs that it holds, by tensor index.
    std::map<int, InputSource> inputSources() const;

private:
    Tensor read(int tensor) const;

    ComparedSide a_;
    std::string path_;
    NpzReader reader_;
    std::vector<int> positions_;
    std::map<int, Tensor> read_;
    std::vector<std::string> strayNames_;
};

} // namespace tensorstep
