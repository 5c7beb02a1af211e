#include "core/model/read_tensor.h"

#include "core/base/text.h"
#include "core/model/compression.h"
#include "core/model/containers/inflate.h"

#include <algorithm>

namespace tensorstep {
namespace {

constexpr size_t kMaxKindsOfOddity = 20;
constexpr int64_t kMaxPathBytes = 4096;

std::vector<int32_t> readSparseIndices(const flat::Table& table)
{
    return table.type().fields.empty() ? std::vector<int32_t>() : table.vector("values").numbers<int32_t>();
}

std::shared_ptr<const Sparsity> readSparsity(const flat::Table& table)
{
    if (!table) {
        return nullptr;
    }
    const auto readLevel = [](const flat::Table& level) {
        return SparseLevel{.compressed = level.integer("format") != 0,
                           .denseSize = level.integer("dense_size"),
                           .segments = readSparseIndices(level.table("array_segments")),
                           .indices = readSparseIndices(level.table("array_indices"))};
    };
    return std::make_shared<Sparsity>(Sparsity{.traversalOrder = table.vector("traversal_order").numbers<int>(),
                                               .blockMap = table.vector("block_map").numbers<int>(),
                                               .levels = table.vector("dim_metadata").map(readLevel)});
}

std::optional<BlockQuantization> readBlocks(const flat::Table& details, int64_t tensorCount)
{
    const bool isMultiAxis = details.type().name == "MultiAxisQuantization";
    if (!details || (!isMultiAxis && details.type().name != "BlockwiseQuantization")) {
        return std::nullopt;
    }
    BlockQuantization blocks{.scales = static_cast<int>(details.integer("scales")),
                             .zeroPoints = static_cast<int>(details.integer("zero_points")),
                             .blockSize = static_cast<int>(details.integer("block_size"))};
    for (const int tensor : {blocks.scales, blocks.zeroPoints}) {
        require(tensor >= -1 && tensor < tensorCount, "its quantization refers to tensor {}, but the subgraph has {}",
                tensor, tensorCount);
    }
    require(blocks.blockSize >= 0, "its quantization has blocks of {}", blocks.blockSize);
    if (isMultiAxis) {
        blocks.axes = details.vector("quantized_dimensions").numbers<int>();
    }
    return blocks;
}

} // namespace

TensorReader::TensorReader(const Model& model, const flat::Table& root, ExternalWeights externalWeights,
                           DecodedBytes& decoded)
    : model_(&model),
      externalWeights_(std::move(externalWeights)),
      externalGroups_(root.vector("external_buffer_groups")),
      compressions_(readCompressions(model)),
      decoded_(&decoded)
{
    const flat::Vector buffers = root.vector("external_buffers");
    for (int64_t i = 0; i < buffers.size(); ++i) {
        externalBuffers_.emplace(buffers.table(i).integer("id"), buffers.table(i));
    }
}

std::vector<TensorInfo> TensorReader::readAll(const flat::Vector& tensors)
{
    std::vector<TensorInfo> infos(tensors.size());
    for (current_ = 0; current_ < tensors.size(); ++current_) {
        const flat::Table table = tensors.table(current_);
        TensorInfo& info = infos[current_];
        try {
            info.name = table.text("name");
            info.type = static_cast<DataType>(table.integer("type"));
            info.isVariable = table.integer("is_variable") != 0;
            info.sparsity = readSparsity(table.table("sparsity"));
            readShape(table, info);
            readQuantization(table.table("quantization"), tensors.size(), info);
            readData(table, info);
        } catch (const Error& error) {
            fail("{}: {}", describe(current_, info), error.what());
        }
    }
    return infos;
}

void TensorReader::readShape(const flat::Table& table, TensorInfo& info)
{
    info.shape = Shape(table.vector("shape").numbers<int64_t>());
    info.shapeSignature = Shape(table.vector("shape_signature").numbers<int64_t>());
    if (std::ranges::count(info.shape, -1) > 0) {
        note("an extent of -1 in the shape itself is read as a resizable 1", info);
        info.shapeSignature = info.shape;
        std::ranges::replace(info.shape, -1, 1);
    }
    byteSizeOf(info.type, info.shape.count());
    if (!info.shapeSignature.empty() && info.shapeSignature.size() != info.shape.size()) {
        note("a shape signature of another rank than the shape is ignored", info);
        info.shapeSignature.clear();
    }
    for (int axis = 0; axis < info.shapeSignature.rank(); ++axis) {
        info.shapeSignature[axis] = info.shapeSignature[axis] < 0 ? -1 : info.shape[axis];
    }
}

void TensorReader::readQuantization(const flat::Table& table, int64_t tensorCount, TensorInfo& info)
{
    if (!table) {
        return;
    }
    Quantization& quantization = info.quantization;
    quantization.blocks = readBlocks(table.table("details"), tensorCount);
    quantization.isCustom = table.table("details") && !quantization.blocks;
    if (quantization.isCustom) {
        note("the quantization is a custom scheme, so no real values are shown; kernels use the scale, as the "
             "runtime's do",
             info);
    }
    quantization.scales = table.vector("scale").numbers<float>();
    if (!quantization.isAffine()) {
        return;
    }
    std::vector<int64_t>& zeroPoints = quantization.zeroPoints;
    zeroPoints = table.vector("zero_point").numbers<int64_t>();
    if (zeroPoints.size() != 1 && zeroPoints.size() != quantization.scales.size()) {
        note("scales and zero points differ in number; missing zero points are read as 0", info);
    }
    const int64_t filler = zeroPoints.size() == 1 ? zeroPoints[0] : 0;
    zeroPoints.resize(quantization.scales.size(), filler);

    quantization.axis = static_cast<int>(table.integer("quantized_dimension"));
    if (quantization.axis < 0 || quantization.axis >= std::max(info.shape.rank(), 1)) {
        note("quantized_dimension is not an axis of the shape, and is read as 0", info);
        quantization.axis = 0;
    }
}

void TensorReader::readData(const flat::Table& table, TensorInfo& info)
{
    const int64_t buffer = table.integer("buffer");
    require(buffer == 0 || buffer < std::ssize(model_->buffers), "it refers to buffer {}, but the model has {}", buffer,
            model_->buffers.size());
    info.buffer = static_cast<int>(buffer);
    if (buffer != 0) {
        info.data = model_->buffers[buffer].data;
        info.fileOffset = model_->buffers[buffer].fileOffset;
    }
    if (const int64_t id = table.integer("external_buffer"); id != 0) {
        require(info.data.empty(), "it has both buffer {} and an external buffer", buffer);
        readExternalData(id, info);
    }
    if (const auto found = compressions_.find({static_cast<int>(model_->subgraphs.size()), current_});
        found != compressions_.end()) {
        decompress(found->second, info);
    }
    if (!info.data.empty() && !info.sparsity && info.type != DataType::Resource) {
        const int64_t needed = byteSizeOf(info.type, info.shape.count());
        require(std::ssize(info.data) >= needed, "{} {} needs {} bytes, but its buffer holds {}", info.type, info.shape,
                needed, info.data.size());
    }
}

void TensorReader::readExternalData(int64_t id, TensorInfo& info)
{
    const auto found = externalBuffers_.find(id);
    require(found != externalBuffers_.end(), "it refers to external buffer {}, which the model does not list", id);
    const flat::Table& external = found->second;
    const flat::Vector nameBytes = externalGroups_.table(external.integer("group")).vector("name");
    require(nameBytes.size() <= kMaxPathBytes, "the name of its external file is too long");
    const std::string name(asText(nameBytes.bytes()));
    try {
        info.data = flat::slice(externalWeights_(name), external.integer("offset"), external.integer("length"));
        return;
    } catch (const flat::PastTheEnd&) {
        info.missingData = fmt::format("the external weights {} are truncated", quotedName(name));
    } catch (const Error& error) {
        info.missingData = fmt::format("the external weights {} are not available: {}", quotedName(name), error.what());
    }
    note(info.missingData, info);
}

void TensorReader::decompress(Compression compression, TensorInfo& info)
{
    const int64_t size = byteSizeOf(info.type, info.shape.count());
    require(size <= kMaxInflatedBytes - decodedBytes_, "the compressed weights decode to more than {}",
            formatBytes(kMaxInflatedBytes));
    decodedBytes_ += size;
    const ByteSpan tables = model_->buffers[compression.tableBuffer].data;
    compression.storedBytes = std::ssize(info.data) + std::ssize(tables);
    info.data = decoded_->emplace_back(expandIndices(info, info.data, compression.indexBits, tables));
    info.fileOffset = -1;
    info.compression = compression;
}

void TensorReader::note(const std::string& oddity, const TensorInfo& info)
{
    if (oddities_.size() < kMaxKindsOfOddity || oddities_.contains(oddity)) {
        Oddity& seen = oddities_[oddity];
        if (seen.count++ == 0) {
            seen.firstTensor = describe(current_, info);
            if (!model_->subgraphs.empty()) {
                seen.firstTensor += fmt::format(" in subgraph {}", model_->subgraphs.size());
            }
        }
    }
}

std::vector<std::string> TensorReader::warnings() const
{
    std::vector<std::string> lines;
    lines.reserve(oddities_.size());
    for (const auto& [text, oddity] : oddities_) {
        const std::string others = oddity.count > 1 ? fmt::format(" and {} more", formatCount(oddity.count - 1)) : "";
        lines.push_back(fmt::format("{}{}: {}", oddity.firstTensor, others, text));
    }
    return lines;
}

} // namespace tensorstep
