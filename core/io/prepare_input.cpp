#include "core/io/audio_input.h"
#include "core/io/data_file.h"
#include "core/io/file_kind.h"
#include "core/io/fit_value.h"
#include "core/io/image_input.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/io/number_table.h"
#include "core/io/random_input.h"
#include "core/io/text_encoding.h"
#include "core/io/text_input.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

namespace tensorstep {
namespace {

/// Makes the value of one tensor from one source.
class Preparer {
public:
    Preparer(const Model& model, TensorId id, const InputSource& source)
        : model_(model),
          id_(id),
          info_(model.at(id)),
          source_(source),
          shape_(source.shape.value_or(info_.shape)),
          signature_(source.shape ? Shape() : info_.shapeSignature)
    {}

    PreparedInput prepare(uint64_t seed, const ImageDecoder& decoder)
    {
        PreparedInput input = fromSource(seed, decoder);
        if (info_.quantization.isCustom) {
            notices_.emplace_back("its quantization is custom, so the numbers are taken as stored values");
        }
        // A stored shape of no axes also means an unknown rank.
        if (input.value.shape() != info_.shape && !info_.shape.empty()) {
            notices_.push_back(fmt::format("resized from {} to {}", info_.shape, input.value.shape()));
        }
        if (const int64_t frames = framesIn(input.value.shape(), info_.shape);
            frames > 0 && !source_.shape && !info_.shape.empty()) {
            notices_.push_back(fmt::format("if these are {} frames in time, stream them (--stream)", frames));
        }
        input.notices.insert(input.notices.begin(), notices_.begin(), notices_.end());
        return input;
    }

private:
    PreparedInput fromSource(uint64_t seed, const ImageDecoder& decoder)
    {
        switch (source_.kind) {
        case InputSource::Kind::Random: break;
        case InputSource::Kind::Value:
            return fitType(model_, id_, source_.value, isFloat(source_.value.type()) ? Meaning::Real : Meaning::Stored);
        case InputSource::Kind::Stream:
        case InputSource::Kind::Feed:
        case InputSource::Kind::Greedy:
        case InputSource::Kind::Positions:
        case InputSource::Kind::CausalMask:
        case InputSource::Kind::Zeros: return filled(Tensor::scalar<int64_t>(0), Meaning::Real);
        case InputSource::Kind::Ones: return filled(Tensor::scalar<int64_t>(1), Meaning::Real);
        case InputSource::Kind::Text: return fromText(source_.text);
        case InputSource::Kind::File:
            require(!source_.path.empty(), "no file is chosen");
            return naming(source_.path, [&] { return fromFile(decoder); });
        }
        return fitType(model_, id_, randomValues(model_, id_, shape_, seed), Meaning::Real);
    }

    PreparedInput filled(const Tensor& number, Meaning meaning) const
    {
        const bool zero = numberAt(number, 0) == 0;
        if (zero && !RealMapping(model_, id_, shape_).isQuantized()) {
            const Tensor zeros = Tensor::zeros(info_.type, shape_);
            return {zeros, zeros};
        }
        Tensor all = Tensor::uninitialized(number.type(), shape_);
        const ByteSpan element = number.bytes();
        for (size_t at = 0; at < all.bytes().size(); at += element.size()) {
            copyBytes(&all.mutableBytes()[at], element.data(), std::ssize(element));
        }
        return fitType(model_, id_, all, meaning);
    }

    PreparedInput fromFile(const ImageDecoder& decoder)
    {
        const Path& path = source_.path;
        const FileKind kind = fileKindOf(path);
        if (kind == FileKind::Npy || kind == FileKind::Npz) {
            return fromArray(readArray(model_, id_, source_));
        }
        if (info_.type == DataType::String) {
            // Models that decode images or sound themselves take the whole file as one string.
            const std::string contents = readDataFile(path);
            return kind == FileKind::Text ? fromText(decodeText(contents)) : fromStrings({contents});
        }
        if (kind == FileKind::Sound) {
            return roundToType(model_, id_, audioValues(model_, id_, shape_, source_, notices_));
        }
        if (kind == FileKind::Image) {
            const Picture picture = decoder(asBytes(readDataFile(path)), source_.image.exifRotation);
            return roundToType(model_, id_, imageValues(model_, id_, shape_, picture, source_.image, notices_));
        }
        if (kind == FileKind::Text) {
            return fromText(readNumberText(path));
        }
        // Words from a pipe have no suffix to tell by, but stored ids always have zero bytes.
        const std::string contents = readDataFile(path);
        const bool isWords = tokenizer() != nullptr && contents.find('\0') == std::string::npos;
        return isWords ? fromText(decodeText(contents)) : fromBytes(asBytes(contents));
    }

    PreparedInput fromArray(const Tensor& array)
    {
        const Tensor shaped =
            source_.shape ? array.reshaped(shape_) : fitArrayShape(array, shape_, signature_, notices_);
        const bool real = isFloat(array.type());
        if (array.type() != numpyTypeOf(info_.type)) {
            const bool quantizes = real && RealMapping(model_, id_, shaped.shape()).isQuantized();
            notices_.push_back(
                fmt::format("{} from {} to {}", quantizes ? "quantized" : "converted", array.type(), info_.type));
        }
        return fitType(model_, id_, shaped, real ? Meaning::Real : Meaning::Stored);
    }

    PreparedInput fromBytes(ByteSpan bytes) const
    {
        const int bits = bitsOf(info_.type);
        require(bits > 0, "raw bytes cannot be read as {}", info_.type);
        const int64_t needed = byteSizeOf(info_.type, shape_.count());
        Shape shape = shape_;
        if (std::ssize(bytes) != needed) {
            require(!signature_.empty() && !bytes.empty() && std::ssize(bytes) * 8 % bits == 0,
                    "taken as raw bytes, it has {}, but {} {} needs {}", formatCount(std::ssize(bytes)), info_.type,
                    shape_, formatCount(needed));
            shape = naming(fmt::format("taken as raw {}", info_.type),
                           [&] { return shapeForCount(std::ssize(bytes) * 8 / bits, shape_, signature_); });
        }
        return fitType(model_, id_, Tensor::copyOf(info_.type, shape, bytes), Meaning::Stored);
    }

    PreparedInput fromStrings(const std::vector<std::string_view>& strings) const
    {
        // Text models seldom mark their one axis as resizable.
        const Shape signature = shape_.rank() == 1 && !source_.shape ? Shape{-1} : signature_;
        const Tensor value = Tensor::ofStrings(shapeForCount(std::ssize(strings), shape_, signature), strings);
        return {value, value};
    }

    const TokenizerMetadata* tokenizer() const
    {
        const std::optional<TextInputs> inputs = textInputsOf(model_, id_.subgraph);
        return inputs && inputs->ids == id_.tensor ? inputs->tokenizer : nullptr;
    }

    /// Ids can be given too: as nothing but numbers, or with a heading, if they fill the tensor.
    bool holdsIds(std::string_view text) const
    {
        try {
            std::vector<std::string> skipped;
            const Tensor table = parseNumberTable(text, shape_.count(), CountOf::FixedTensor, skipped);
            return skipped.empty() || table.count() == shape_.count();
        } catch (const Error&) {
            return false;
        }
    }

    PreparedInput fromText(std::string_view text)
    {
        if (info_.type == DataType::String) {
            return fromStrings(text.empty() || shape_.empty() ? std::vector{text} : splitLines(text));
        }
        if (const TokenizerMetadata* described = tokenizer(); described != nullptr && !holdsIds(text)) {
            const bool resizes = !signature_.empty() && signature_.back() < 0;
            return fitType(model_, id_, tokenIdsOf(model_, *described, text, shape_, resizes, notices_),
                           Meaning::Stored);
        }
        const bool takesIds = info_.type == DataType::Int32 || info_.type == DataType::Int64;
        require(!takesIds || trimmed(text).empty() || text.find_first_of("0123456789") != std::string_view::npos,
                "there are no numbers, and the model's metadata has no tokenizer for words; give their ids");
        return fromNumbers(text);
    }

    Tensor tableIn(std::string_view text)
    {
        const bool resizes = std::ranges::count(signature_, -1) > 0;
        Tensor table =
            parseNumberTable(text, shape_.count(), resizes ? CountOf::ResizableTensor : CountOf::FixedTensor, notices_);
        if (table.rank() != 2 || shape_.empty() || table.count() == shape_.count()) {
            return table;
        }
        const int64_t others = table.shape()[1] - 1;
        const bool hasColumnTooMany =
            resizes ? signature_.back() == others : table.shape()[0] * others == shape_.count();
        return hasColumnTooMany ? withoutRisingTimes(table, notices_) : table;
    }

    PreparedInput fromNumbers(std::string_view text)
    {
        const Tensor table = tableIn(text);
        const Meaning meaning = source_.storedNumbers ? Meaning::Stored : Meaning::Real;
        if (table.count() == 1 && source_.kind == InputSource::Kind::Text) {
            return filled(table, meaning);
        }
        const auto fitted = [&] {
            try {
                return shapeForCount(table.count(), shape_, signature_);
            } catch (const Error& error) {
                fail("{}{}", error.what(),
                     source_.kind == InputSource::Kind::File && table.count() >= 2 * shape_.count()
                         ? "; to run a log frame by frame, stream it (--stream)"
                         : "");
            }
        };
        // What was skipped may be why the count is wrong.
        const Shape shape = notices_.empty() ? fitted() : naming(notices_.back(), fitted);
        const Shape& rows = table.shape();
        if (rows.rank() == 2 && shape.rank() >= 2 && rows[0] > 1 && rows[1] > 1 && rows[0] != rows[1] &&
            rows[0] == shape.back() && rows[1] == shape[shape.rank() - 2]) {
            fail("the table has {} rows of {}, but shape {} needs {} rows of {}; transpose it", rows[0], rows[1], shape,
                 rows[1], rows[0]);
        }
        PreparedInput input = fitType(model_, id_, table.reshaped(shape), meaning);
        if (input.clippedShare > 0 && table.type() == DataType::Int64) {
            input.notices.back() += "; the numbers were taken as real values, not as stored integers";
        }
        return input;
    }

    const Model& model_;
    TensorId id_;
    const TensorInfo& info_;
    const InputSource& source_;
    Shape shape_;
    Shape signature_;
    std::vector<std::string> notices_;
};

const InputSource& sourceOrRandom(const InputSources& sources, int tensor)
{
    static const InputSource kRandom;
    const auto found = sources.find(tensor);
    return found != sources.end() ? found->second : kRandom;
}

/// Whether it is a mask or segment ids that nothing is given for, beside ids that are given.
bool followsIds(const std::optional<TextInputs>& text, const InputSources& sources, int tensor)
{
    const auto isRandom = [&](int input) { return sourceOrRandom(sources, input).kind == InputSource::Kind::Random; };
    return text && (tensor == text->mask || tensor == text->segments) && isRandom(tensor) && !isRandom(text->ids) &&
           !sourceOrRandom(sources, text->ids).varies();
}

PreparedInput inputBesideIds(const Model& model, TensorId id, const TextInputs& text, const Tensor& ids)
{
    const bool isMask = id.tensor == text.mask;
    const Tensor value = isMask ? maskOfTokens(ids) : Tensor::zeros(DataType::Int64, ids.shape());
    PreparedInput input = prepareInput(model, id, InputSource::of(value), 0, {});
    input.notices = {
        fmt::format("it is {} of tensor {}", isMask ? "1 for each token" : "0, for the one segment", text.ids)};
    return input;
}

} // namespace

bool hasRandomInput(const Model& model, int subgraph, const InputSources& sources)
{
    const std::optional<TextInputs> text = textInputsOf(model, subgraph);
    return std::ranges::any_of(model.subgraphs[subgraph].inputs, [&](int tensor) {
        return sourceOrRandom(sources, tensor).kind == InputSource::Kind::Random && !followsIds(text, sources, tensor);
    });
}

std::string readNumberText(const Path& path)
{
    // Reading text takes many times its size.
    constexpr int64_t kTextBytes = int64_t{128} << 20;
    const std::string contents = readDataFileHead(path, kTextBytes + 1);
    require(std::ssize(contents) <= kTextBytes, "the text is over the limit of {}; save it as .npy",
            formatBytes(kTextBytes));
    return decodeText(contents);
}

Tensor readArray(const Model& model, TensorId id, const InputSource& source)
{
    if (fileKindOf(source.path) != FileKind::Npz) {
        return parseNpy(asBytes(readDataFile(source.path)));
    }
    const NpzReader reader(source.path);
    const std::vector<std::string>& names = reader.names();
    if (source.key.empty() && names.size() == 1) {
        return reader.read(0);
    }
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
        if (!source.key.empty()) {
            return name == source.key;
        }
        return name == fmt::format("t{}", id.tensor) || name == model.at(id).name ||
               findInput(model, id.subgraph, name) == id.tensor;
    });
    require(found != names.end(), "none of its {} is named {}", countOf(std::ssize(names), "array"),
            source.key.empty() ? fmt::format("t{} or after the tensor", id.tensor) : quotedName(source.key));
    return reader.read(found - names.begin());
}

PreparedInput prepareInput(const Model& model, TensorId id, const InputSource& source, uint64_t seed,
                           const ImageDecoder& decoder)
{
    return naming(describe(id.tensor, model.at(id)),
                  [&] { return Preparer(model, id, source).prepare(seed, decoder); });
}

PreparedInput readTensorValue(const Model& model, TensorId id, const Path& path, const ImageDecoder& decoder)
{
    return prepareInput(model, id, {.kind = InputSource::Kind::File, .path = path}, 0, decoder);
}

PreparedInputs prepareInputs(const Model& model, int subgraph, const std::map<int, InputSource>& byTensor,
                             uint64_t seed, const ImageDecoder& decoder)
{
    constexpr int kMostNamed = 8;
    PreparedInputs all;
    std::string random;
    int randomCount = 0;
    const std::optional<TextInputs> text = textInputsOf(model, subgraph);
    const auto prepare = [&](int tensor) {
        return prepareInput(model, {subgraph, tensor}, sourceOrRandom(byTensor, tensor), seed, decoder);
    };
    for (const int tensor : model.subgraphs[subgraph].inputs) {
        const TensorId id{subgraph, tensor};
        const bool follows = followsIds(text, byTensor, tensor);
        const PreparedInput input =
            follows ? inputBesideIds(model, id, *text, prepare(text->ids).value) : prepare(tensor);
        all.values.push_back(input.value);
        all.reals.push_back(input.real);
        all.clippedShares.push_back(input.clippedShare);
        all.noticesByInput.push_back(input.notices);
        const std::string name = describe(tensor, model.at(id));
        for (const std::string& notice : input.notices) {
            all.notices.push_back(fmt::format("{}: {}", name, notice));
        }
        if (!follows && sourceOrRandom(byTensor, tensor).kind == InputSource::Kind::Random &&
            ++randomCount <= kMostNamed) {
            random += (random.empty() ? "" : ", ") + name;
        }
    }
    if (randomCount > 0) {
        all.notices.push_back(
            fmt::format("random values (seed {}) are used for {}{}", seed, random,
                        randomCount > kMostNamed ? fmt::format(" and {} more", randomCount - kMostNamed) : ""));
    }
    return all;
}

} // namespace tensorstep
