#include "app/commands/tensor_print.h"

#include "app/cli/json_output.h"
#include "core/base/text.h"
#include "core/io/json_stream.h"
#include "core/model/compression.h"
#include "core/platform/mapped_file.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

namespace tensorstep::app {
namespace {

bool hasValues(const TensorInfo& info)
{
    return isNumeric(info.type) || info.type == DataType::String;
}

/// A constant's values in flat pieces. A view of the whole would be a copy of the whole when it is misaligned.
class Pieces {
public:
    Pieces(const Model& model, TensorId id, bool dequantize)
        : model_(&model),
          info_(&model.at(id)),
          mapping_(dequantize ? RealMapping(model, id, info_->shape) : RealMapping())
    {
        if (info_->sparsity || (info_->type == DataType::String && info_->isConstant())) {
            whole_ = constantValue(model, id);
        }
    }

    /// Calls `visit(piece, index in the piece)` for the first `count` values.
    template <class Visit>
    void forEach(int64_t count, Visit visit) const
    {
        constexpr int64_t kPieceCount = int64_t{1} << 16;
        for (int64_t first = 0; first < count;) {
            const int64_t size = whole_ ? count : std::min(kPieceCount, count - first);
            const Tensor stored = whole_ ? whole_ : view(first, size);
            const Tensor piece = mapping_.isQuantized() ? realValues(stored, first, size) : stored;
            for (int64_t i = 0; i < size; ++i) {
                visit(piece, i);
            }
            releaseMappedPages(stored.bytes());
            first += size;
        }
    }

private:
    Tensor view(int64_t first, int64_t count) const
    {
        return Tensor::viewOf(info_->type, {count}, info_->data.subspan(byteSizeOf(info_->type, first)),
                              model_->storage);
    }

    Tensor realValues(const Tensor& stored, int64_t first, int64_t count) const
    {
        Tensor real = Tensor::uninitialized(DataType::Float32, {count});
        for (int64_t i = 0; i < count; ++i) {
            setNumber(real, i, mapping_.toReal(numberAt(stored, i), first + i));
        }
        return real;
    }

    const Model* model_;
    const TensorInfo* info_;
    RealMapping mapping_;
    Tensor whole_;
};

/// Rows that start with the index of their first item.
class Rows {
public:
    Rows(std::string_view title, int64_t total, int64_t limit, int64_t perRow)
        : shown(std::min(total, limit)), perRow_(perRow), indexWidth_(std::to_string(shown).size())
    {
        fmt::print("\n{}{}\n", title,
                   shown < total ? fmt::format(", the first {} of {} (--limit 0 shows all)", formatCount(shown),
                                               formatCount(total))
                                 : "");
    }

    void add(std::string_view item)
    {
        if (next_ % perRow_ == 0) {
            fmt::print("  [{:>{}}]  ", next_, indexWidth_);
        }
        ++next_;
        fmt::print("{}{}", item, next_ % perRow_ == 0 || next_ == shown ? "\n" : ", ");
    }

    int64_t shown;

private:
    int64_t perRow_;
    size_t indexWidth_;
    int64_t next_ = 0;
};

void printHeading(TensorId id, const TensorInfo& info)
{
    fmt::print("{}{}\n", describe(id.tensor, info),
               id.subgraph != 0 ? fmt::format(" in subgraph {}", id.subgraph) : "");
    fmt::print("  type          {} {}{}\n", info.type, info.shape, info.sparsity ? ", stored sparse" : "");
    const std::string size = countOf(std::ssize(info.data), "byte");
    if (info.fileOffset >= 0) {
        fmt::print("  stored in     buffer {}: {} at offset {} ({:#x})\n", info.buffer, size, info.fileOffset,
                   info.fileOffset);
    } else if (info.compression) {
        fmt::print("  stored in     buffer {}, compressed: {}\n", info.buffer, toString(*info.compression));
    } else if (!info.data.empty()) {
        fmt::print("  stored in     an external file: {}\n", size);
    }
    const Quantization& quantization = info.quantization;
    if (quantization.isCustom) {
        fmt::print("  quantization  custom, so the real values are not known\n");
    } else if (quantization.blocks) {
        fmt::print("  quantization  blocks of {}, with scales in tensor {}\n", quantization.blocks->blockSize,
                   quantization.blocks->scales);
    } else if (quantization.isPerChannel()) {
        fmt::print("  quantization  {} scales along axis {}\n", quantization.scales.size(), quantization.axis);
    } else if (quantization.isAffine()) {
        fmt::print("  quantization  scale {}, zero point {}\n", quantization.scale(), quantization.zeroPoint());
    }
}

} // namespace

void printTensorText(const Model& model, TensorId id, const TensorPrintOptions& options)
{
    const TensorInfo& info = model.at(id);
    const Pieces pieces(model, id, options.dequantize);
    printHeading(id, info);
    if (hasValues(info)) {
        Rows rows(options.dequantize ? "Real values" : "Values", info.shape.count(), options.limit,
                  info.type == DataType::String ? 1 : 8);
        pieces.forEach(rows.shown, [&](const Tensor& piece, int64_t i) {
            rows.add(isFloat(piece.type()) ? fmt::format("{:g}", numberAt(piece, i)) : elementText(piece, i));
        });
    }
    if (options.bytes || !hasValues(info)) {
        Rows rows("Bytes", std::ssize(info.data), options.limit, 16);
        for (const uint8_t byte : info.data.first(rows.shown)) {
            rows.add(std::to_string(byte));
        }
    }
}

void printTensorJson(const Model& model, TensorId id, const TensorPrintOptions& options)
{
    const TensorInfo& info = model.at(id);
    const Pieces pieces(model, id, options.dequantize);
    const Json facts{{"subgraph", id.subgraph},
                     {"index", id.tensor},
                     {"name", info.name},
                     {"type", toString(info.type)},
                     {"shape", std::vector<int64_t>(info.shape)},
                     {"buffer", info.buffer},
                     {"file_offset", info.fileOffset >= 0 ? Json(info.fileOffset) : Json()},
                     {"size", info.data.size()},
                     {"compressed_size", info.compression ? Json(info.compression->storedBytes) : Json()}};
    JsonStream json;
    const auto write = [&](const Json& value) { json.raw(value.dump(-1, ' ', true, Json::error_handler_t::replace)); };
    json.beginObject();
    for (const auto& fact : facts.items()) {
        json.key(fact.key());
        write(fact.value());
    }
    json.key("values");
    json.beginArray(true);
    pieces.forEach(hasValues(info) ? info.shape.count() : 0, [&](const Tensor& piece, int64_t i) {
        if (piece.type() == DataType::Float32) {
            json.real(piece.values<float>()[i]);
        } else if (isInteger(piece.type()) && piece.type() != DataType::UInt64) {
            json.integer(integerAt(piece, i));
        } else {
            write(jsonElement(piece, i));
        }
    });
    json.end();
    if (options.bytes) {
        json.key("bytes");
        json.beginArray(true);
        for (const uint8_t byte : info.data) {
            json.integer(byte);
        }
        json.end();
    }
    json.end();
}

} // namespace tensorstep::app
