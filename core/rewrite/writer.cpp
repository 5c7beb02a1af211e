// A file is a head, with all tables, and then the buffers' bytes, which are streamed. FlatBuffer offsets only have to
// point forward, so the head is built with stand-ins for those bytes, and patched once its size is known.

#include "core/rewrite/writer.h"

#include "core/base/text.h"
#include "core/model/metadata.h"
#include "core/model/model_source.h"
#include "core/model/open_model.h"
#include "core/rewrite/carried_over.h"
#include "core/rewrite/flat_writer.h"
#include "core/targets/litert/releases.h"
#include "core/targets/target.h"

namespace tensorstep {
namespace {

using Ref = flat::Writer::Ref;
using Entries = std::vector<flat::Writer::Entry>;

constexpr int64_t kBufferAlignment = 16;
constexpr std::string_view kBufferLocation = "buffer_location";

/// The element of a list, or an absent table.
flat::Table elementOf(const flat::Table& owner, std::string_view list, int index)
{
    return index >= 0 ? owner.vector(list).table(index) : flat::Table({}, 0, *owner.type().field(list).table);
}

class FileLayout {
public:
    FileLayout(const Draft& draft, bool byOffset)
        : draft_(draft),
          model_(draft.model()),
          root_(flat::Table::root(draft.source()->bytes, flat::modelType())),
          byOffset_(byOffset)
    {
        keepBuffers();
        const Ref root = writeRoot();
        head_ = out_.finish(root, "TFL3");
        placeBuffers();
    }

    /// Without the appended files.
    int64_t size() const { return size_; }

    void write(const ByteSink& sink) const
    {
        sink(head_);
        int64_t position = std::ssize(head_);
        for (const Place& place : places_) {
            std::vector<uint8_t> gap(place.start - position);
            const auto length = static_cast<uint32_t>(place.data.size());
            copyBytes(&gap[gap.size() - flat::kOffsetBytes], &length, flat::kOffsetBytes);
            sink(gap);
            copyInPieces(place.data, sink);
            position = place.start + std::ssize(place.data);
        }
        if (!draft_.isExcerpt() && !appendedFiles(*draft_.source()).empty()) {
            copyAppendedFiles(*draft_.source(), position, sink);
        }
    }

private:
    struct Content {
        ByteSpan data;
        bool isWeights = false;
    };
    struct Place {
        ByteSpan data;
        int64_t start = 0;
    };

    /// Buffers keep their indices, which metadata may name. One that the source used is empty until it is used again.
    void keepBuffers()
    {
        for (const Buffer& buffer : model_.buffers) {
            buffers_.push_back({buffers_.empty() ? ByteSpan() : buffer.data});
        }
        if (draft_.isExcerpt()) {
            return;
        }
        for (const Subgraph& subgraph : draft_.source()->subgraphs) {
            for (const TensorInfo& info : subgraph.tensors) {
                buffers_[info.buffer] = {};
            }
        }
        for (const MetadataEntry& entry : model_.metadataEntries) {
            buffers_[entry.buffer] = {};
        }
    }

    int64_t bufferFor(Content content, int64_t earlier)
    {
        const ByteSpan before = earlier < std::ssize(model_.buffers) ? model_.buffers[earlier].data : ByteSpan();
        const bool isSame = before.data() == content.data.data() && before.size() == content.data.size();
        if (content.data.empty()) {
            return isSame && !draft_.isExcerpt() ? earlier : 0;
        }
        const int64_t index =
            isSame && earlier > 0
                ? earlier
                : added_.try_emplace({content.data.data(), content.data.size()}, buffers_.size()).first->second;
        buffers_.resize(std::max<size_t>(buffers_.size(), index + 1));
        buffers_[index] = content;
        return index;
    }

    Ref writeRoot()
    {
        const std::vector<OperatorCode> codes = versionedCodesOf(draft_);
        std::vector<Ref> subgraphs(model_.subgraphs.size());
        for (int subgraph = 0; subgraph < std::ssize(subgraphs); ++subgraph) {
            subgraphs[subgraph] = writeSubgraph(subgraph);
        }
        Entries entries{{"version", 3},
                        {"subgraphs", out_.list(subgraphs)},
                        {"operator_codes", writeEach(codes, &FileLayout::writeCode)},
                        {"description", optionalText(model_.description)},
                        {"signature_defs", writeEach(model_.signatures, &FileLayout::writeSignature)},
                        {"metadata", writeMetadata(codes)},
                        {"external_buffer_groups"},
                        {"external_buffers"}};
        entries.push_back({"buffers", writeEach(buffers_, &FileLayout::writeBuffer)});
        return draft_.isExcerpt() ? out_.table(root_.type(), entries) : out_.table(root_, entries);
    }

    template <class Item>
    Ref writeEach(const std::vector<Item>& items, Ref (FileLayout::*writeOne)(const Item&))
    {
        std::vector<Ref> tables;
        std::ranges::transform(items, std::back_inserter(tables), std::bind_front(writeOne, this));
        return out_.list(tables);
    }

    const flat::TableType& typeIn(std::string_view list) const { return *root_.type().field(list).table; }
    Ref optionalText(std::string_view text) { return text.empty() ? 0 : out_.text(text); }

    template <class Numbers>
    Ref optionalIntegers(const Numbers& numbers)
    {
        return numbers.empty() ? 0 : out_.numbers<int32_t>(numbers);
    }

    Ref writeCode(const OperatorCode& code)
    {
        const auto number = static_cast<int64_t>(code.op);
        return out_.table(typeIn("operator_codes"), {{"builtin_code", number},
                                                     {"deprecated_builtin_code", std::min<int64_t>(number, INT8_MAX)},
                                                     {"custom_code", optionalText(code.customName)},
                                                     {"version", code.version}});
    }

    Ref writePort(const Signature::Port& port)
    {
        return out_.table(*typeIn("signature_defs").field("inputs").table,
                          {{"name", out_.text(port.name)}, {"tensor_index", port.tensor}});
    }

    Ref writeSignature(const Signature& signature)
    {
        return out_.table(typeIn("signature_defs"), {{"inputs", writeEach(signature.inputs, &FileLayout::writePort)},
                                                     {"outputs", writeEach(signature.outputs, &FileLayout::writePort)},
                                                     {"signature_key", out_.text(signature.key)},
                                                     {"subgraph_index", signature.subgraph}});
    }

    Ref writeMetadata(const std::vector<OperatorCode>& codes)
    {
        constexpr size_t kVersionBytes = 16;
        // What is older than release 2.0 has no number here.
        Release needed = parseRelease(minimumRuntimeVersion(model_)).value_or(Release());
        for (size_t code = 0; code < codes.size(); ++code) {
            const bool isNew = code >= draft_.source()->operatorCodes.size() ||
                               codes[code].version != model_.operatorCodes[code].version;
            if (isNew && firstReleaseWith(codes[code]) > needed) {
                needed = firstReleaseWith(codes[code]);
                runtimeVersion_ = toString(needed) + ".0";
                runtimeVersion_.resize(kVersionBytes);
            }
        }
        std::vector<Ref> tables;
        const auto add = [&](std::string_view name, ByteSpan content, int earlier) {
            tables.push_back(
                out_.table(typeIn("metadata"), {{"name", out_.text(name)}, {"buffer", bufferFor({content}, earlier)}}));
        };
        for (const MetadataEntry& entry : model_.metadataEntries) {
            if (entry.name == "min_runtime_version" && !runtimeVersion_.empty()) {
                add(entry.name, asBytes(runtimeVersion_), 0);
            } else if (entry.name != kBufferLocation && stillHolds(entry, draft_)) {
                add(entry.name, model_.buffers[entry.buffer].data, entry.buffer);
            }
        }
        if (byOffset_) {
            add(kBufferLocation, asBytes("outside flatbuffers"), 0);
        }
        return out_.list(tables);
    }

    Ref writeSubgraph(int index)
    {
        const Subgraph& subgraph = model_.subgraphs[index];
        const flat::Table base = elementOf(root_, "subgraphs", draft_.originOfSubgraph(index));
        std::vector<Ref> tensors;
        for (TensorId id{index, 0}; model_.contains(id); ++id.tensor) {
            const TensorInfo& info = model_.at(id);
            if (!info.missingData.empty()) {
                fail("{} has no values: {}", describe(id.tensor, info), info.missingData);
            }
            const int origin = draft_.originOf(id).value_or(TensorId{0, -1}).tensor;
            tensors.push_back(writeTensor(info, elementOf(base, "tensors", origin)));
        }
        std::vector<Ref> operators;
        for (NodeId id{index, 0}; model_.contains(id); ++id.node) {
            const int origin = draft_.originOf(id).value_or(NodeId{0, -1}).node;
            operators.push_back(writeOperator(model_.at(id), elementOf(base, "operators", origin)));
        }
        return out_.table(base, {{"tensors", out_.list(tensors)},
                                 {"inputs", out_.numbers<int32_t>(subgraph.inputs)},
                                 {"outputs", out_.numbers<int32_t>(subgraph.outputs)},
                                 {"operators", out_.list(operators)},
                                 {"name", optionalText(subgraph.name)}});
    }

    Ref writeTensor(const TensorInfo& info, const flat::Table& base)
    {
        require(std::ranges::all_of(info.shape, [](int64_t extent) { return extent <= INT32_MAX; }),
                "the shape {} of {} does not fit the format", info.shape, quotedName(info.name));
        Entries entries{{"shape", out_.numbers<int32_t>(info.shape)},
                        {"shape_signature", optionalIntegers(info.shapeSignature)},
                        {"type", static_cast<int64_t>(info.type)},
                        {"buffer", bufferFor({info.data, true}, info.buffer)},
                        {"external_buffer"},
                        {"name", out_.text(info.name)},
                        {"is_variable", info.isVariable},
                        {"quantization", writeQuantization(info.quantization, base.table("quantization"))}};
        if (!info.sparsity) {
            entries.push_back({"sparsity"});
        }
        if (!base) {
            require(!info.sparsity, "{} is sparse, which an added tensor cannot be", quotedName(info.name));
            entries.push_back({"has_rank", 1});
        }
        return out_.table(base, entries);
    }

    Ref writeQuantization(const Quantization& quantization, const flat::Table& base)
    {
        Entries entries;
        if (quantization.isAffine()) {
            std::vector<int64_t> zeroPoints = quantization.zeroPoints;
            zeroPoints.resize(quantization.scales.size());
            entries = {{"scale", out_.numbers<float>(quantization.scales)},
                       {"zero_point", out_.numbers<int64_t>(zeroPoints)},
                       {"quantized_dimension", quantization.axis}};
        }
        if (const std::optional<BlockQuantization>& blocks = quantization.blocks) {
            const flat::EnumType::Value& form =
                *base.type().field("details").values->find(blocks->axes.empty() ? 2 : 3);
            Entries details{
                {"scales", blocks->scales}, {"zero_points", blocks->zeroPoints}, {"block_size", blocks->blockSize}};
            if (!blocks->axes.empty()) {
                details.push_back({"quantized_dimensions", out_.numbers<int32_t>(blocks->axes)});
            }
            entries.push_back({"details_type", form.number});
            entries.push_back({"details", out_.table(*form.table, details)});
        }
        // The calibrated range belongs to the old scales, and the old blocks to the old numbers.
        const bool lostBlocks = !quantization.blocks && base.integer("details_type") > 1;
        if (base && !lostBlocks && base.vector("scale").numbers<float>() == quantization.scales) {
            return out_.table(base, entries);
        }
        return entries.empty() ? 0 : out_.table(base.type(), entries);
    }

    Ref writeOperator(const Operator& op, const flat::Table& base)
    {
        Entries entries{{"opcode_index", op.code},
                        {"inputs", out_.numbers<int32_t>(op.inputs)},
                        {"outputs", out_.numbers<int32_t>(op.outputs)},
                        {"intermediates", optionalIntegers(op.intermediates)},
                        {"custom_options", op.customOptions.empty() ? 0 : out_.scalars(op.customOptions, 1)},
                        {"large_custom_options_offset"},
                        {"large_custom_options_size"}};
        const std::string name = toString(model_.operatorCodes[op.code].op);
        for (const flat::Field& holder : base.type().fields) {
            if (holder.kind != flat::Kind::Union || (base && op.options.fields().empty())) {
                continue;
            }
            for (const flat::EnumType::Value& member : holder.values->values) {
                if (member.table != nullptr && std::ranges::count(member.table->usedBy, name) > 0) {
                    entries.push_back({base.type().fields[holder.slot - 1].name, member.number});
                    entries.push_back({holder.name, writeOptions(op.options, *member.table)});
                }
            }
        }
        return out_.table(base, entries);
    }

    Ref writeOptions(const Options& options, const flat::TableType& type)
    {
        Entries entries;
        for (const Options::Field& option : options.fields()) {
            const flat::Field& field = type.field(option.name);
            entries.push_back({field.name, optionValue(options, field)});
        }
        return out_.table(type, entries);
    }

    int64_t optionValue(const Options& options, const flat::Field& field)
    {
        if (field.isScalar()) {
            return field.kind == flat::Kind::Float ? flat::floatBits(field, options.real(field.name))
                                                   : options.integer(field.name);
        }
        if (field.kind == flat::Kind::String) {
            return out_.text(options.text(field.name));
        }
        if (field.kind == flat::Kind::Float) {
            return out_.numbers<float>(options.reals(field.name));
        }
        std::string bytes(options.text(field.name));
        for (const int64_t& number : options.integers(field.name)) {
            bytes.append(reinterpret_cast<const char*>(&number), field.width);
        }
        return out_.scalars(asBytes(bytes), field.width);
    }

    bool isOutside(const Content& content) const { return byOffset_ && content.isWeights; }

    Ref writeBuffer(const Content& content)
    {
        if (content.data.empty()) {
            return out_.table(typeIn("buffers"), {});
        }
        standIn_ = standIn_ != 0 ? standIn_ : out_.scalars({}, 1);
        return out_.table(typeIn("buffers"), isOutside(content)
                                                 ? Entries{{"offset", 1}, {"size", std::ssize(content.data)}}
                                                 : Entries{{"data", standIn_}});
    }

    /// Those inside the FlatBuffer first. Each has room for a length before it.
    void placeBuffers()
    {
        const flat::Vector tables = flat::Table::root(head_, flat::modelType()).vector("buffers");
        size_ = std::ssize(head_);
        for (const bool outside : {false, true}) {
            for (int64_t i = 0; i < tables.size(); ++i) {
                const Content& content = buffers_[i];
                if (content.data.empty() || isOutside(content) != outside) {
                    continue;
                }
                const int64_t start =
                    (size_ + flat::kOffsetBytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
                const flat::Field& field = typeIn("buffers").field(outside ? "offset" : "data");
                const int64_t pointer = tables.table(i).positionOf(field.slot);
                const int64_t value = outside ? start : start - flat::kOffsetBytes - pointer;
                copyBytes(&head_[pointer], &value, outside ? field.width : flat::kOffsetBytes);
                places_.push_back({content.data, start});
                size_ = start + std::ssize(content.data);
            }
            require(outside || !byOffset_ || size_ <= kLargestFlatBuffer, "its metadata is over the limit of 2 GiB");
        }
    }

    const Draft& draft_;
    const Model& model_;
    flat::Table root_;
    bool byOffset_;
    flat::Writer out_;
    Ref standIn_ = 0;
    std::vector<Content> buffers_;
    /// By the address and size of their bytes, so that tensors which shared them still do.
    std::map<std::pair<const uint8_t*, size_t>, int64_t> added_;
    std::string runtimeVersion_;
    std::vector<uint8_t> head_;
    std::vector<Place> places_;
    int64_t size_ = 0;
};

/// Why TFLite Micro would not run the model; empty if it would.
std::string microObstacleIn(const Model& model)
{
    const TargetCheck check = checkTarget(model, Target::Micro);
    for (NodeId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        for (id.node = 0; model.contains(id); ++id.node) {
            if (const std::optional<Refusal>& refusal = check.nodes[id.subgraph][id.node];
                refusal && refusal->stopsModel()) {
                return fmt::format("{}: {}", describe(id, model.codeOf(id)), refusal->reason);
            }
        }
    }
    const auto stop = std::ranges::find_if(check.ofModel, &Refusal::stopsModel);
    return stop != check.ofModel.end() ? stop->reason : "";
}

} // namespace

void writeDraft(const Draft& draft, const ByteSink& sink, int64_t largestFlatBuffer)
{
    if (const FileLayout layout(draft, false); layout.size() <= largestFlatBuffer) {
        layout.write(sink);
    } else {
        FileLayout(draft, true).write(sink);
    }
}

ModelPtr buildModel(const Draft& draft)
{
    const FileLayout layout(draft, false);
    require(layout.size() <= kLargestFlatBuffer,
            "a changed model of {} is too large to try in memory; `tensorstep edit` writes it to a file",
            formatBytes(layout.size()));
    std::vector<uint8_t> bytes;
    bytes.reserve(layout.size());
    layout.write([&](ByteSpan piece) { bytes.insert(bytes.end(), piece.begin(), piece.end()); });
    return draft.isExcerpt() ? openModelFromMemory(std::move(bytes), draft.source()->path)
                             : openChangedModel(std::move(bytes), draft.source());
}

std::vector<std::string> saveDraft(const Draft& draft, const Path& path)
{
    constexpr size_t kLargestFlash = size_t{64} << 20;
    std::vector<std::string> losses;
    saveFrom(*draft.source(), path, [&](const ByteSink& sink) {
        losses = lossesOf(draft);
        if (!draft.isExcerpt() && draft.source()->bytes.size() <= kLargestFlash &&
            microObstacleIn(*draft.source()).empty()) {
            if (const std::string obstacle = microObstacleIn(*buildModel(draft)); !obstacle.empty()) {
                losses.push_back("the copy no longer runs in TFLite Micro, because of " + obstacle);
            }
        }
        writeDraft(draft, sink);
    });
    return losses;
}

} // namespace tensorstep
