#include "ui/panels/tensors/table_rows.h"

#include "core/base/text.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {
namespace {

constexpr size_t kMostListedTensors = 8;

std::vector<TensorId> allTensors(const Model& model)
{
    std::vector<TensorId> ids;
    for (TensorId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        for (id.tensor = 0; model.contains(id); ++id.tensor) {
            ids.push_back(id);
        }
    }
    return ids;
}

/// None for a tensor without data, which points at an empty buffer by convention.
std::optional<int> bufferOf(const Model& model, TensorId id)
{
    const int buffer = model.at(id).buffer;
    return buffer < std::ssize(model.buffers) && !model.buffers[buffer].data.empty() ? std::optional(buffer)
                                                                                     : std::nullopt;
}

/// By buffer, ascending.
std::vector<std::vector<TensorId>> tensorsByBuffer(const Model& model)
{
    std::vector<std::vector<TensorId>> users(model.buffers.size());
    for (const TensorId id : allTensors(model)) {
        if (const std::optional<int> buffer = bufferOf(model, id)) {
            users[*buffer].push_back(id);
        }
    }
    return users;
}

QString listOf(const std::vector<TensorId>& tensors, std::optional<TensorId> except = {})
{
    QStringList numbers;
    for (const TensorId id : std::span(tensors).first(std::min(tensors.size(), kMostListedTensors))) {
        if (id != except) {
            numbers << tensorNumber(id);
        }
    }
    return numbers.join(", ") + (tensors.size() > kMostListedTensors ? ", …" : "");
}

int64_t sizeOf(const TensorInfo& info)
{
    if (info.isConstant()) {
        return info.compression ? info.compression->storedBytes : std::ssize(info.data);
    }
    // A damaged shape may describe more bytes than can be counted.
    constexpr int64_t kMostElements = std::numeric_limits<int64_t>::max() / 256;
    return bitsOf(info.type) == 0 ? 0 : byteSizeOf(info.type, std::min(info.shape.count(), kMostElements));
}

QString quantizationOf(const Quantization& quantization)
{
    if (quantization.isCustom) {
        return QObject::tr("custom");
    }
    if (quantization.blocks) {
        return quantization.blocks->blockSize > 0 ? QObject::tr("blocks of %1").arg(quantization.blocks->blockSize)
                                                  : QObject::tr("scales in a tensor");
    }
    if (quantization.isPerChannel()) {
        return QObject::tr("%1 scales on axis %2").arg(quantization.scales.size()).arg(quantization.axis);
    }
    return quantization.isAffine()
               ? QObject::tr("scale %1, zero %2").arg(toText(quantization.scale())).arg(quantization.zeroPoint())
               : QString();
}

class TensorRows : public TableRows {
public:
    explicit TensorRows(ModelPtr model)
        : model_(std::move(model)), ids_(allTensors(*model_)), users_(tensorsByBuffer(*model_)), ports_(ids_.size())
    {
        for (int subgraph = 0; subgraph < std::ssize(model_->subgraphs); ++subgraph) {
            markPorts(subgraph, model_->subgraphs[subgraph].outputs, Port::Output);
            markPorts(subgraph, model_->subgraphs[subgraph].inputs, Port::Input);
        }
    }

    int count() const override { return static_cast<int>(ids_.size()); }

    std::vector<TableColumn> columns() const override
    {
        const int numberWidth = ids_.empty() ? 0 : static_cast<int>(tensorNumber(ids_.back()).size());
        return {{"#", QObject::tr("The tensor's index, after its subgraph's"), std::max(numberWidth, 3), true},
                {QObject::tr("Name"), QObject::tr("The name in the file"), 11},
                {QObject::tr("Shape"), QObject::tr("Sorts by the number of elements"), 12, true, Qt::AlignLeft},
                {QObject::tr("Type"), QObject::tr("The stored type"), 7},
                {QObject::tr("Size"), QObject::tr("A constant's bytes in the file, or else those of a value"), 8, true},
                {QObject::tr("Kind"), QObject::tr("Where the value comes from"), 9},
                {QObject::tr("Buffer"), QObject::tr("The buffer's index, which is unrelated to the tensor's"), 9, true},
                {QObject::tr("Shared with"), QObject::tr("Other tensors in the same buffer"), 11, true, Qt::AlignLeft},
                {QObject::tr("Quantization"), QObject::tr("How stored integers map to real values"), 26}};
    }

    QString text(int item, int column) const override
    {
        const TensorId id = ids_[item];
        const TensorInfo& info = model_->at(id);
        const std::optional<int> buffer = bufferOf(*model_, id);
        switch (static_cast<Column>(column)) {
        case Column::Number: return tensorNumber(id);
        case Column::Name: return toText(info.name);
        case Column::Extents: return QString::fromStdString(toCompactString(info.shape));
        case Column::Type: return QString::fromStdString(toString(info.type));
        case Column::Size: return QString::fromStdString(formatBytes(sizeOf(info)));
        case Column::Kind: return kindOf(item);
        case Column::Buffer: return buffer ? QObject::tr("buffer %1").arg(*buffer) : QString();
        case Column::Sharing: return buffer ? listOf(users_[*buffer], id) : QString();
        default: return quantizationOf(info.quantization);
        }
    }

    int64_t number(int item, int column) const override
    {
        const std::optional<int> buffer = bufferOf(*model_, ids_[item]);
        switch (static_cast<Column>(column)) {
        case Column::Extents: return model_->at(ids_[item]).shape.count();
        case Column::Size: return sizeOf(model_->at(ids_[item]));
        case Column::Buffer: return buffer.value_or(-1);
        case Column::Sharing: return buffer ? std::ssize(users_[*buffer]) : 0;
        default: return item;
        }
    }

    std::optional<TensorId> tensorOf(int item) const override { return ids_[item]; }
    std::optional<int> itemOf(TensorId id) const override { return positionOf(id); }

private:
    enum class Column : uint8_t { Number, Name, Extents, Type, Size, Kind, Buffer, Sharing };
    enum class Port : uint8_t { None, Input, Output };

    int positionOf(TensorId id) const { return static_cast<int>(std::ranges::lower_bound(ids_, id) - ids_.begin()); }

    void markPorts(int subgraph, const std::vector<int>& tensors, Port port)
    {
        for (const int tensor : tensors) {
            if (tensor >= 0) {
                ports_[positionOf({subgraph, tensor})] = port;
            }
        }
    }

    QString kindOf(int item) const
    {
        const TensorInfo& info = model_->at(ids_[item]);
        if (info.isVariable) {
            return QObject::tr("variable");
        }
        if (info.isConstant()) {
            return info.sparsity ? QObject::tr("sparse constant") : QObject::tr("constant");
        }
        if (ports_[item] == Port::None) {
            return QObject::tr("computed");
        }
        return ports_[item] == Port::Input ? QObject::tr("input") : QObject::tr("output");
    }

    ModelPtr model_;
    std::vector<TensorId> ids_;
    std::vector<std::vector<TensorId>> users_;
    std::vector<Port> ports_;
};

class BufferRows : public TableRows {
public:
    explicit BufferRows(ModelPtr model) : model_(std::move(model)), users_(tensorsByBuffer(*model_)) {}

    int count() const override { return static_cast<int>(users_.size()); }

    std::vector<TableColumn> columns() const override
    {
        return {{QObject::tr("Buffer"), QObject::tr("The buffer's index, which is unrelated to a tensor's"), 7, true},
                {QObject::tr("Size"), QObject::tr("Its bytes"), 9, true},
                {QObject::tr("Of file"), QObject::tr("Its share of the model's bytes"), 7, true},
                {QObject::tr("Offset"), QObject::tr("Where it starts in the model"), 11, true},
                {QObject::tr("Tensors"), QObject::tr("The tensors that share it; sorts by how many"), 11, true,
                 Qt::AlignLeft},
                {QObject::tr("Holds"), QObject::tr("Its first tensor's name, or a metadata entry's"), 30}};
    }

    QString text(int item, int column) const override
    {
        const Buffer& buffer = model_->buffers[item];
        const double share = static_cast<double>(buffer.data.size()) / static_cast<double>(model_->bytes.size());
        switch (static_cast<Column>(column)) {
        case Column::Number: return QString::number(item);
        case Column::Size: return QString::fromStdString(formatBytes(std::ssize(buffer.data)));
        case Column::Share: return share > 0 ? QString::number(100 * share, 'f', 1) + "%" : QString();
        case Column::Offset: return buffer.fileOffset >= 0 ? "0x" + QString::number(buffer.fileOffset, 16) : QString();
        case Column::Tensors: return listOf(users_[item]);
        default: return contentOf(item);
        }
    }

    int64_t number(int item, int column) const override
    {
        switch (static_cast<Column>(column)) {
        case Column::Number: return item;
        case Column::Offset: return model_->buffers[item].fileOffset;
        case Column::Tensors: return std::ssize(users_[item]);
        default: return std::ssize(model_->buffers[item].data);
        }
    }

    std::optional<TensorId> tensorOf(int item) const override
    {
        return users_[item].empty() ? std::nullopt : std::optional(users_[item].front());
    }

    std::optional<int> itemOf(TensorId id) const override { return bufferOf(*model_, id); }

private:
    enum class Column : uint8_t { Number, Size, Share, Offset, Tensors };

    QString contentOf(int buffer) const
    {
        if (!users_[buffer].empty()) {
            return toText(model_->at(users_[buffer].front()).name);
        }
        const auto entry = std::ranges::find(model_->metadataEntries, buffer, &MetadataEntry::buffer);
        if (entry != model_->metadataEntries.end()) {
            return QObject::tr("metadata: %1").arg(toText(entry->name));
        }
        return model_->buffers[buffer].data.empty() ? QObject::tr("(empty)") : QObject::tr("(unused)");
    }

    ModelPtr model_;
    std::vector<std::vector<TensorId>> users_;
};

} // namespace

TableRowsPtr tensorRows(ModelPtr model)
{
    return std::make_shared<TensorRows>(std::move(model));
}

TableRowsPtr bufferRows(ModelPtr model)
{
    return std::make_shared<BufferRows>(std::move(model));
}

} // namespace tensorstep::ui
