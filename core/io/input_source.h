#pragma once

#include "core/io/picture.h"
#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

/// Where the value of one tensor comes from.
struct InputSource {
    enum class Kind : uint8_t { Random, Zeros, Ones, File, Text };

    Kind kind = Kind::Random;
    std::string path = {};
    /// The array to take from an .npz file; when empty, the only one or the one named after the tensor.
    std::string key = {};
    /// Typed numbers, or one string a line.
    std::string text = {};
    /// Replaces the tensor's stored shape.
    std::optional<Shape> shape = {};
    ImageOptions image = {};
    /// Numbers in text and CSV files are a quantized tensor's stored integers, not real values.
    bool storedNumbers = false;

    bool operator==(const InputSource&) const = default;
};

/// A source as named texts, without those at their default: for saved files. "path" is the file.
std::map<std::string, std::string> toFields(const InputSource& source);
/// Fails on a value that `toFields` does not write.
InputSource inputSourceFromFields(const std::map<std::string, std::string>& fields);

/// Extents as people type them: "1x224x224x3", "[1, 4]", "scalar".
Shape parseShape(std::string_view text);

struct PreparedInput {
    /// In the tensor's stored type.
    Tensor value;
    /// The real values that were asked for, before rounding and clipping; `value` itself when it is not quantized.
    Tensor real;
    /// The share of `real`, from 0 to 1, that the stored type cannot hold.
    double clippedShare = 0;
    /// Conversions and choices that the user should know of. They do not name the tensor.
    std::vector<std::string> notices = {};
};

/// The value of any tensor, input or not. Errors name the tensor, the file and the cause.
PreparedInput prepareInput(const Model& model, TensorId id, const InputSource& source, uint64_t seed,
                           const ImageDecoder& decoder);
/// The same from a file, with default options.
PreparedInput readTensorValue(const Model& model, TensorId id, const std::string& path, const ImageDecoder& decoder);

/// The first four hold PreparedInput's fields, in the order of the subgraph's inputs.
struct PreparedInputs {
    std::vector<Tensor> values;
    std::vector<Tensor> reals;
    std::vector<double> clippedShares;
    std::vector<std::vector<std::string>> noticesByInput;
    /// Whole sentences that name their tensors, the list of random inputs among them.
    std::vector<std::string> notices;
};

/// Inputs without a source are random.
PreparedInputs prepareInputs(const Model& model, int subgraph, const std::map<int, InputSource>& byTensor,
                             uint64_t seed, const ImageDecoder& decoder);

/// The inputs that a file is for, by tensor index: those that an .npz file's keys name, or else the first that fits
/// among those not `taken`. Fails when there is none.
std::map<int, InputSource> assignFile(const Model& model, int subgraph, const std::string& path,
                                      const std::vector<int>& taken = {});

/// The input that "t7", a tensor name or a signature name means.
std::optional<int> findInput(const Model& model, int subgraph, std::string_view name);

} // namespace tensorstep
