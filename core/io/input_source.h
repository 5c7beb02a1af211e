#pragma once

#include "core/base/path.h"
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
    enum class Kind : uint8_t {
        Random,
        Zeros,
        Ones,
        File,
        Text,
        /// One frame of the file or folder for each invocation.
        Stream,
        /// The output named `key`, from the latest invocation that had one; real zeros until then.
        Feed,
        /// The index of the highest value in the last row of the output named `key`; zero until there is one.
        Greedy,
        /// Consecutive numbers from `start`, which go on from one invocation to the next.
        Positions,
        /// A row for each of those positions, which hides the columns after it.
        CausalMask,
        /// `value`, which is in memory and cannot be saved.
        Value,
    };

    Kind kind = Kind::Random;
    Path path = {};
    /// The array to take from an .npz file; when empty, the only one or the one named after the tensor.
    std::string key = {};
    /// Typed numbers, one string a line, or words for the model's tokenizer.
    std::string text = {};
    /// Replaces the tensor's stored shape.
    std::optional<Shape> shape = {};
    ImageOptions image = {};
    /// Numbers in text and CSV files are a quantized tensor's stored integers, not real values.
    bool storedNumbers = false;
    /// Sound spans -32768..32767 instead of -1..1.
    bool pcm16 = false;
    /// In Hz, what sound is resampled to; 0 is the rate in the model's metadata, or else the file's own.
    int64_t sampleRate = 0;
    /// Samples or rows from one frame of a stream to the next; 0 is the length of a frame.
    int64_t hop = 0;
    /// A model that the file is streamed through first, with a hop of its own. Its outputs are the rows.
    Path frontEnd = {};
    int64_t frontEndHop = 0;
    Tensor value = {};
    /// The first position of Positions and CausalMask.
    int64_t start = 0;

    static InputSource of(Tensor given) { return {.kind = Kind::Value, .value = std::move(given)}; }
    /// Whether its value differs between invocations.
    bool varies() const { return kind == Kind::Stream || kind == Kind::Feed || followsTokens(); }
    bool takesOutput() const { return kind == Kind::Feed || kind == Kind::Greedy; }
    /// Whether it is of a kind that drives a language model.
    bool followsTokens() const { return kind == Kind::Greedy || kind == Kind::Positions || kind == Kind::CausalMask; }
    bool operator==(const InputSource&) const = default;
};

/// By tensor index. An input without a source is random.
using InputSources = std::map<int, InputSource>;

/// Whether an input of the subgraph gets random values.
bool hasRandomInput(const Model& model, int subgraph, const InputSources& sources);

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

/// The value of any tensor, input or not; zeros for a source that varies. Errors name the tensor, the file and the
/// cause.
PreparedInput prepareInput(const Model& model, TensorId id, const InputSource& source, uint64_t seed,
                           const ImageDecoder& decoder);
/// The same from a file, with default options.
PreparedInput readTensorValue(const Model& model, TensorId id, const Path& path, const ImageDecoder& decoder);

/// The array of an .npy file, or the one that a source means in an .npz file.
Tensor readArray(const Model& model, TensorId id, const InputSource& source);
/// The decoded text of a file of numbers. Fails when it is too long to parse.
std::string readNumberText(const Path& path);

/// The first four hold PreparedInput's fields, in the order of the subgraph's inputs.
struct PreparedInputs {
    std::vector<Tensor> values;
    std::vector<Tensor> reals;
    std::vector<double> clippedShares;
    std::vector<std::vector<std::string>> noticesByInput;
    /// Whole sentences that name their tensors, the list of random inputs among them.
    std::vector<std::string> notices;

    PreparedInput at(size_t position) const
    {
        return {values[position], reals[position], clippedShares[position], noticesByInput[position]};
    }
    /// Leaves `notices` as they are.
    void set(size_t position, PreparedInput input);
};

/// Inputs without a source are random, except for the mask and segment ids that go with a tokenizer's ids.
PreparedInputs prepareInputs(const Model& model, int subgraph, const std::map<int, InputSource>& byTensor,
                             uint64_t seed, const ImageDecoder& decoder);

/// The inputs that a file is for, by tensor index: those that an .npz file's keys name, or else the first that fits
/// among those not `taken`. Fails when there is none.
std::map<int, InputSource> assignFile(const Model& model, int subgraph, const Path& path,
                                      const std::vector<int>& taken = {});

/// How many values of the `stored` shape an array of the `given` shape holds along its leading axes, if several; else
/// 0.
int64_t framesIn(const Shape& given, const Shape& stored);

/// The input that "t7", a tensor name or a signature name means.
std::optional<int> findInput(const Model& model, int subgraph, std::string_view name);
/// The same for an output.
std::optional<int> findOutput(const Model& model, int subgraph, std::string_view name);

} // namespace tensorstep
