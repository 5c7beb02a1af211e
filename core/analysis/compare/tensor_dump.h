#pragma once

#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/tensor_source.h"
#include "core/base/path.h"
#include "core/io/input_source.h"
#include "core/io/npz.h"

namespace tensorstep {

/// A's tensors from another runtime, keyed t<index>, by tensor name or by signature name: an .npz file, or a folder of
/// .npy files and raw bytes. A flat array may hold only the first values.
class TensorDump : public TensorSource {
public:
    TensorDump(const ComparedSide& a, const Path& path);

    bool holds(int tensor) const { return positions_[tensor] >= 0; }
    /// The arrays that are named after no tensor.
    const std::vector<std::string>& strayNames() const { return strayNames_; }
    /// Stored numbers in the tensor's own type, or floats, which are real values. Fails for any other array.
    Tensor value(Write write) override;
    void release(Write write) override { read_.erase(write.tensor.tensor); }
    /// The inputs that it holds whole, by tensor index.
    std::map<int, InputSource> inputSources() const;

private:
    Tensor read(int tensor) const;
    Tensor readFile(int tensor) const;
    bool isWhole(int tensor) const;

    ComparedSide a_;
    Path path_;
    /// One of the two is used. `positions_` are by tensor, into it and into `names_`.
    std::optional<NpzReader> archive_;
    std::vector<Path> files_;
    std::vector<std::string> names_;
    std::vector<int> positions_;
    std::map<int, Tensor> read_;
    std::vector<std::string> strayNames_;
};

} // namespace tensorstep
