#pragma once

// What a model says about itself. All text here is untrusted.

#include "core/model/model.h"

#include <optional>

namespace tensorstep {

/// Names a file that `readAppendedFile` gives.
struct AssociatedFile {
    /// Numbered as in the file, like the other enums here.
    enum class Kind : int8_t {
        Unknown,
        Descriptions,
        AxisLabels,
        ValueLabels,
        ScoreCalibration,
        Vocabulary,
        ScannIndex
    };

    std::string name;
    std::string description;
    Kind kind = Kind::Unknown;
    std::string locale;
};

struct BoundingBoxLayout {
    /// Boundaries is left, top, right, bottom; UpperLeft and Center are x, y, width, height.
    enum class Kind : int8_t { Unknown, Boundaries, UpperLeft, Center };

    Kind kind = Kind::Unknown;
    /// Which of the kind's four values each element holds: {1, 0, 3, 2} is top, left, bottom, right. May be empty.
    std::vector<int> order;
    /// Otherwise shares of the image's size.
    bool inPixels = false;
};

/// real input = (raw − mean) / deviation. Each has one value, or one for each channel; neither is empty.
struct Normalization {
    std::vector<float> mean;
    std::vector<float> deviation;
};

struct TokenizerMetadata {
    enum class Kind : uint8_t { Regex, WordPiece, SentencePiece };

    Kind kind = Kind::Regex;
    /// The appended vocabulary, or SentencePiece model.
    std::string file;
    /// For Regex: what lies between words.
    std::string delimiter;
};

/// Goes with a file of the kind ScoreCalibration.
struct CalibrationOptions {
    enum class Transformation : int8_t { Identity, Log, InverseLogistic };

    Transformation transformation = Transformation::Identity;
    double defaultScore = 0;
};

struct TensorMetadata {
    enum class Content : uint8_t { Unknown, Feature, Image, BoundingBox, Audio };
    enum class ColorSpace : int8_t { Unknown, Rgb, Grayscale };

    std::string name;
    std::string description;
    Content content = Content::Unknown;
    ColorSpace colorSpace = ColorSpace::Unknown;
    BoundingBoxLayout boxes;
    /// For audio; 0 when not stated.
    int64_t sampleRate = 0;
    int64_t channels = 0;
    std::optional<Normalization> normalization;
    std::optional<TokenizerMetadata> tokenizer;
    std::optional<CalibrationOptions> calibration;
    std::vector<AssociatedFile> files;
};

/// TFLITE_METADATA.
struct ModelMetadata {
    std::string name;
    std::string description;
    std::string version;
    std::string author;
    std::string license;
    /// In the order of the first subgraph's inputs and outputs. Their numbers need not match.
    std::vector<TensorMetadata> inputs;
    std::vector<TensorMetadata> outputs;
    /// Those that belong to no tensor.
    std::vector<AssociatedFile> files;
    /// One that fills several inputs, as BERT's does.
    std::optional<TokenizerMetadata> tokenizer;
};

/// CONVERSION_METADATA. Enums are the schema's names.
struct ConversionMetadata {
    std::string tensorflowVersion;
    std::string sourceKind;
    std::vector<std::string> optimizations;
    bool allowsCustomOps = false;
    bool allowsFlexOps = false;
};

struct AppendedFile {
    std::string name;
    int64_t size = 0;
};

/// The metadata of an input or output of the first subgraph, or null.
const TensorMetadata* metadataOf(const Model& model, TensorId id);

/// The files of the ZIP archive after the model; none when it is absent or damaged.
std::vector<AppendedFile> appendedFiles(const Model& model);
/// One of them, or nothing when there is no such file. Fails when it is damaged.
std::optional<std::string> readAppendedFile(const Model& model, std::string_view name);

/// The bytes of the first metadata entry with this name, or nothing.
std::optional<ByteSpan> metadataBytes(const Model& model, std::string_view name);
/// Nothing when absent or damaged.
std::optional<ConversionMetadata> conversionMetadata(const Model& model);
/// Such as "1.14.0"; empty when not stated.
std::string minimumRuntimeVersion(const Model& model);

/// Sets `model.metadata`, and turns damage to any of the above into warnings. Part of opening.
void attachMetadata(Model& model);

} // namespace tensorstep
