#include "core/targets/task.h"

#include "core/base/text.h"
#include "core/model/metadata.h"
#include "core/targets/rules/rule.h"

#include <algorithm>

namespace tensorstep::targets {
namespace {

using Content = TensorMetadata::Content;

constexpr const char* kWriteMetadata = "Add it with the metadata writer of tflite-support or MediaPipe.";
constexpr const char* kChangeEnds = "Change the model's first or last layers, and convert it again.";
constexpr const char* kUnsignedEnds =
    "Convert again with inference_input_type and inference_output_type set to uint8 or float32.";

class TaskCheck {
public:
    explicit TaskCheck(const Model& model) : model_(model), graph_(model.subgraphs[0])
    {
        if (model.metadata) {
            checkCounts(*model.metadata);
        }
        const auto isText = [&](int tensor) { return (kString | kI32 | kI64).contains(graph_.tensors[tensor].type); };
        if (graph_.inputs.empty() || graph_.outputs.empty()) {
            refuse("the model has no inputs or no outputs", "", kChangeEnds);
        } else if (std::ranges::all_of(graph_.inputs, isText)) {
            checkText();
        } else if (graph_.inputs.size() > 1) {
            refuse(fmt::format("the model has {} inputs, and image and audio tasks feed one", graph_.inputs.size()),
                   "Models are assumed to have a single input.", kChangeEnds);
        } else if (isAudio(graph_.inputs[0])) {
            checkAudio(graph_.inputs[0]);
            checkClassifier();
        } else {
            checkImage(graph_.inputs[0]);
            checkVisionOutputs();
        }
    }

    std::vector<Refusal> takeRefusals() { return std::move(refusals_); }

private:
    const TensorMetadata& describing(int tensor) const
    {
        static const TensorMetadata kNone;
        const TensorMetadata* found = metadataOf(model_, {0, tensor});
        return found != nullptr ? *found : kNone;
    }

    void refuse(const std::string& reason, std::string error, std::string remedy, std::optional<int> tensor = {})
    {
        refusals_.push_back({Refusal::Effect::Invalid, "the Task library refuses the model: " + reason,
                             std::move(error), std::move(remedy),
                             tensor ? std::optional(TensorId{0, *tensor}) : std::nullopt});
    }

    void limit(std::string reason, std::string error)
    {
        refusals_.push_back({Refusal::Effect::Limited, std::move(reason), std::move(error),
                             "Use the library that takes it, or the interpreter itself."});
    }

    void checkCounts(const ModelMetadata& metadata)
    {
        if (metadata.inputs.size() != graph_.inputs.size() || metadata.outputs.size() != graph_.outputs.size()) {
            refuse(fmt::format("its metadata describes {} and {}, but it has {} and {}",
                               countOf(std::ssize(metadata.inputs), "input"),
                               countOf(std::ssize(metadata.outputs), "output"), graph_.inputs.size(),
                               graph_.outputs.size()),
                   "", "Write the metadata again for this model.");
        }
    }

    bool isAudio(int input) const
    {
        const Content content = describing(input).content;
        return content == Content::Audio || (content != Content::Image && graph_.tensors[input].shape.rank() <= 2);
    }

    void checkEndType(int tensor, const char* role)
    {
        if (const DataType type = graph_.tensors[tensor].type; !(kF32 | kU8).contains(type)) {
            refuse(fmt::format("its {} is {}, not uint8 or float32", role, type),
                   fmt::format("Type mismatch for {} tensor", role), kUnsignedEnds, tensor);
        }
    }

    void checkText()
    {
        const bool takesStrings = graph_.tensors[graph_.inputs[0]].type == DataType::String;
        if (!takesStrings && appendedFiles(model_).empty()) {
            refuse("it takes token ids, and has no tokenizer with a vocabulary in its metadata",
                   "No metadata or input process unit found.", kWriteMetadata);
        }
        const Shape& first = graph_.tensors[graph_.inputs[0]].shape;
        for (const int input : graph_.inputs) {
            const TensorInfo& info = graph_.tensors[input];
            if (info.type == DataType::Int64) {
                refuse("an input is int64, not int32", "Type mismatch for input tensor", kChangeEnds, input);
                return;
            }
            if (!takesStrings && graph_.inputs.size() == 3 &&
                (info.shape != first || first.rank() != 2 || first[0] != 1)) {
                refuse("its ids, mask and segment ids do not all have the shape [1, length]",
                       "The three input tensors in Bert models are expected to have", kChangeEnds, input);
                return;
            }
        }
    }

    void checkAudio(int input)
    {
        const TensorMetadata& described = describing(input);
        if (described.content != Content::Audio || described.sampleRate <= 0 || described.channels <= 0) {
            refuse("its input is no image, and its metadata gives no sample rate and channels for sound",
                   "Missing audio format metadata in the model metadata.", kWriteMetadata, input);
        } else if (const int64_t count = graph_.tensors[input].shape.count(); count % described.channels != 0) {
            refuse(fmt::format("its {} samples do not divide among {} channels", count, described.channels),
                   fmt::format("Model input tensor size ({}) should be a multiplier of the number of channels ({}).",
                               count, described.channels),
                   kChangeEnds, input);
        }
    }

    void checkImage(int input)
    {
        const TensorInfo& info = graph_.tensors[input];
        const TensorMetadata& described = describing(input);
        const int64_t depth = extentOf(info, 3);
        const std::string wrongDepth = "The input tensor should have dimensions 1 x height x width x 3.";
        if (info.shape.rank() != 4) {
            refuse(fmt::format("its input has rank {}, not 4", info.shape.rank()),
                   "Only 4D tensors in BHWD layout are supported.", kChangeEnds, input);
        } else if (info.shape[0] != 1 || (depth != 3 && depth != 4)) {
            refuse(fmt::format("its input is {}, not [1, height, width, 3]", info.shape), wrongDepth, kChangeEnds,
                   input);
        } else if (depth == 4) {
            limit("only MediaPipe takes an image of four channels", wrongDepth);
        }
        checkEndType(input, "input");
        if (described.content == Content::Image && described.colorSpace != TensorMetadata::ColorSpace::Rgb) {
            refuse("its metadata names another colour space than RGB", "Only RGB color space is supported for now.",
                   kChangeEnds, input);
        } else if (described.content != Content::Image && described.content != Content::Unknown) {
            refuse("its metadata does not call its input an image", "Expected ImageProperties for tensor",
                   kWriteMetadata, input);
        }
        if (described.normalization) {
            const size_t count = described.normalization->mean.size();
            if (count != described.normalization->deviation.size() || (count != 1 && count != 3)) {
                refuse("its metadata has neither one mean and deviation nor three of each",
                       "NormalizationOptions:", "Write the metadata again.", input);
            }
        } else if (info.type == DataType::Float32) {
            refuse("its input is float32, and its metadata does not say how to normalize pixels",
                   "Input tensor has type kTfLiteFloat32: it requires specifying NormalizationOptions metadata to "
                   "preprocess input images.",
                   kWriteMetadata, input);
        }
    }

    void checkVisionOutputs()
    {
        const std::vector<int>& outputs = graph_.outputs;
        const auto isBoxes = [&](int tensor) {
            const TensorInfo& info = graph_.tensors[tensor];
            return describing(tensor).content == Content::BoundingBox || (info.shape.rank() == 3 && info.shape[2] == 4);
        };
        const bool postProcesses = std::ranges::any_of(model_.operatorCodes, [](const OperatorCode& code) {
            return code.customName == "TFLite_Detection_PostProcess";
        });
        const TensorInfo& first = graph_.tensors[outputs[0]];
        const bool isMap = first.shape.rank() == 4 && first.shape.count(1, 3) > 1;
        if (outputs.size() == 1 && first.shape.rank() == 3 && (kI32 | kI64).contains(first.type)) {
            refuse("a segmenter must give scores for each class, and its output holds class numbers",
                   "Output tensor is expected to have 4 dimensions, found 3.", "Leave out the final ARG_MAX.",
                   outputs[0]);
        } else if (postProcesses || std::ranges::any_of(outputs, isBoxes) ||
                   (outputs.size() == 1 && first.shape.rank() == 3)) {
            checkDetector();
        } else if (outputs.size() == 1 && isMap) {
            checkEndType(outputs[0], "output");
        } else if (outputs.size() == 1 || std::ranges::all_of(outputs, [&](int tensor) { return isScores(tensor); })) {
            checkClassifier();
        } else {
            limit("the outputs are not those of a classifier, detector or segmenter, so only a MediaPipe task that was "
                  "made for this model can read them",
                  "");
        }
    }

    void checkDetector()
    {
        const std::string wrongCount =
            fmt::format("Mobile SSD models are expected to have exactly 4 outputs, found {}", graph_.outputs.size());
        if (graph_.outputs.size() == 2) {
            limit("only MediaPipe takes a detector with two outputs, and only with anchors in its metadata",
                  wrongCount);
        } else if (graph_.outputs.size() != 4) {
            refuse(
                fmt::format("a detector must give boxes, classes, scores and a count, and it has {}",
                            countOf(std::ssize(graph_.outputs), "output")),
                wrongCount,
                "End the model with TFLite_Detection_PostProcess, or decode its output with the interpreter itself.");
            return;
        }
        if (!model_.metadata) {
            refuse("it is a detector without metadata",
                   "Object detection models require TFLite Model Metadata but none was found", kWriteMetadata);
            return;
        }
        const bool describesBoxes = std::ranges::any_of(graph_.outputs, [&](int tensor) {
            const TensorMetadata& described = describing(tensor);
            return described.content == Content::BoundingBox &&
                   described.boxes.kind == BoundingBoxLayout::Kind::Boundaries && !described.boxes.inPixels;
        });
        if (graph_.outputs.size() == 4 && !describesBoxes) {
            refuse("its metadata describes no output as boxes of type BOUNDARIES in RATIO coordinates",
                   "Expected BoundingBoxProperties for tensor", kWriteMetadata);
        }
    }

    bool isScores(int tensor) const
    {
        const Shape& shape = graph_.tensors[tensor].shape;
        return (shape.rank() == 2 || shape.rank() == 4) && shape.count(0, shape.rank() - 1) == 1;
    }

    void checkClassifier()
    {
        for (int position = 0; position < std::ssize(graph_.outputs); ++position) {
            const int output = graph_.outputs[position];
            const TensorInfo& info = graph_.tensors[output];
            if (!isScores(output)) {
                refuse(fmt::format("its output is {}, not [1, classes] or [1, 1, 1, classes]", info.shape), "",
                       kChangeEnds, output);
                continue;
            }
            checkEndType(output, "output");
            const std::vector<AssociatedFile>& files = describing(output).files;
            const auto labels = std::ranges::find(files, AssociatedFile::Kind::AxisLabels, &AssociatedFile::kind);
            if (labels != files.end()) {
                checkLabels(labels->name, position);
            }
        }
    }

    void checkLabels(const std::string& name, int position)
    {
        const int output = graph_.outputs[position];
        std::optional<std::string> text;
        try {
            text = readAppendedFile(model_, name);
        } catch (const Error& error) {
            refuse(error.what(), "", "Write the metadata again.", output);
            return;
        }
        if (!text) {
            refuse(fmt::format("its metadata names {}, which is not appended to it", quotedName(name)), "",
                   kWriteMetadata, output);
            return;
        }
        const int64_t labels = std::ranges::count(*text, '\n') + (text->empty() || text->ends_with('\n') ? 0 : 1);
        if (const int64_t classes = graph_.tensors[output].shape.back(); labels != classes) {
            refuse(fmt::format("{} has {} for {} classes", quotedName(name), countOf(labels, "label"), classes),
                   fmt::format("Got {} class(es) for output index {}, expected {} according to the label map.", classes,
                               position, labels),
                   "Append a label file with one line for each class, the background too.", output);
        }
    }

    const Model& model_;
    const Subgraph& graph_;
    std::vector<Refusal> refusals_;
};

} // namespace

std::vector<Refusal> taskRefusals(const Model& model)
{
    return TaskCheck(model).takeRefusals();
}

bool isMediaPipeOperator(const OperatorCode& code)
{
    constexpr std::array kPrefixes{"Convolution2DTransposeBias",
                                   "MaxPoolingWithArgmax2D",
                                   "MaxUnpooling2D",
                                   "Resampler",
                                   "TransformLandmarks",
                                   "TransformTensor",
                                   "Landmarks2TransformMatrix",
                                   "RoIToTransformMatrix",
                                   "NGramHash",
                                   "KmeansEmbeddingLookup"};
    return code.op == Op::Custom &&
           std::ranges::any_of(kPrefixes, [&](const char* prefix) { return code.customName.starts_with(prefix); });
}

} // namespace tensorstep::targets
