#include "core/kernels/simd/tiled_product.h"

#include "core/kernels/simd/packing.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/support/contraction_scheme.h"
#include "core/runtime/elements.h"

#include <cmath>
#include <cstring>

namespace tensorstep::kernels::simd {
namespace {

/// A multiple of the rows that each inner loop takes.
constexpr int64_t kChunkRows = 48;

bool holds(DataType type, int32_t value)
{
    return value >= rangeOf(type).min && value <= rangeOf(type).max;
}

/// Repeats the last entry, so that a vector can be loaded at any channel.
template <class T>
void addSpare(std::vector<T>& table)
{
    table.resize(table.size() + kMostLanes, table.empty() ? T() : T(table.back()));
}

Finish integerFinish(const IntegerScheme& scheme)
{
    const Requantizer& any = scheme.requantizers[0];
    Finish finish{.kind = any.rounding == Rounding::Float ? Finish::Kind::IntegerInFloat : Finish::Kind::Integer,
                  .zeroPoint = any.zeroPoint,
                  .clamp = {any.min, any.max}};
    finish.biases.assign(scheme.biases.begin(), scheme.biases.end());
    for (const Requantizer& requantizer : scheme.requantizers) {
        finish.mantissas.push_back(requantizer.multiplier.mantissa);
        finish.shifts.push_back(requantizer.multiplier.shift);
        finish.factors.push_back(requantizer.factor);
        finish.upward.push_back(requantizer.rounding == Rounding::TwiceUpward ? -1 : 0);
    }
    return finish;
}

/// Each of the `matrices` × `rows` × `columns` elements of the result comes from the given steps in `source`.
template <class T>
void gather(const Tensor& source, std::array<int64_t, 3> extents, std::array<int64_t, 3> steps, Tensor& result)
{
    const auto* from = reinterpret_cast<const T*>(source.bytes().data());
    auto* to = reinterpret_cast<T*>(result.mutableBytes().data());
    for (int64_t matrix = 0; matrix < extents[0]; ++matrix) {
        for (int64_t row = 0; row < extents[1]; ++row) {
            for (int64_t column = 0; column < extents[2]; ++column) {
                *to++ = from[matrix * steps[0] + row * steps[1] + column * steps[2]];
            }
        }
    }
}

} // namespace

/// A rectangle of one pass's output pixels.
struct TiledProduct::Tile {
    const Pass& pass;
    int64_t top;
    int64_t left;
    int64_t height;
    int64_t width;
};

std::optional<TiledProduct> TiledProduct::of(Node& node)
{
    TiledProduct product;
    product.routines_ = productRoutines();
    product.contraction_ = contractionOf(node);
    const Contraction& contraction = product.contraction_;
    const Tensor& weights = node.input(contraction.weightsOperand);
    if (product.routines_ == nullptr || contraction.output.count() == 0 || weights.count() == 0 ||
        node.outputCount() != 1 || hasShuffledWeights(node) ||
        misreadsSparseWeights(node.code().op, node.inputInfo(1), node.numerics()) || !product.chooseArithmetic(node)) {
        return std::nullopt;
    }
    product.types_.stackedWeights = weights.count() > weightsPerMatrix(contraction);
    std::optional<ProductPlan> plan = planProduct(node, contraction, product.types_, product.routines_->lanes);
    if (!plan) {
        return std::nullopt;
    }
    product.plan_ = std::move(*plan);
    product.stage_ = product.routines_->stage(product.types_.input, product.plan_.factor);
    product.inputBytes_ = byteSizeOf(product.types_.input, 1);
    product.outputBytes_ = byteSizeOf(node.outputInfo(0).type, 1);
    return product;
}

bool TiledProduct::chooseArithmetic(Node& node)
{
    types_.input = node.input(contraction_.inputOperand).type();
    plain_.depth = contraction_.depth;
    if (types_.input != DataType::Float32) {
        const IntegerScheme scheme = integerSchemeOf(node, contraction_);
        finish_ = integerFinish(scheme);
        addSpare(finish_.biases);
        addSpare(finish_.mantissas);
        addSpare(finish_.shifts);
        addSpare(finish_.factors);
        addSpare(finish_.upward);
        inputZero_ = scheme.inputZero;
        plain_.zeroPoint = scheme.weightZero;
        return holds(types_.input, scheme.inputZero) && holds(types_.input, scheme.weightZero) &&
               holds(types_.input, finish_.zeroPoint) && std::ranges::min(finish_.mantissas) >= 0 &&
               std::ranges::max(finish_.shifts) <= 31;
    }
    FloatScheme floats = floatSchemeOf(node, contraction_);
    finish_ = {.floatBiases = std::move(floats.biases), .floatClamp = floats.clamp};
    addSpare(finish_.floatBiases);
    if (node.input(contraction_.weightsOperand).type() == DataType::Float32) {
        return true;
    }
    HybridScheme scheme = hybridSchemeOf(node, contraction_);
    finish_.kind = Finish::Kind::Hybrid;
    finish_.weightScales = std::move(scheme.weightScales);
    addSpare(finish_.weightScales);
    types_ = {.input = DataType::Int16, .blockwise = scheme.blocks > 1};
    plain_.blocks = scheme.blocks;
    asymmetric_ = scheme.asymmetric;
    rowLength_ = scheme.rowLength;
    // The reference sums in 64 bits.
    const bool sumFits = weightsPerMatrix(contraction_) / contraction_.channels() < (int64_t{1} << 31) / (255 * 128);
    const bool wholeVectors = !types_.blockwise || plain_.depth / plain_.blocks % (2 * routines_->lanes) == 0;
    return sumFits && wholeVectors && fusedActivation(node.options()) <= Activation::Relu6;
}

bool TiledProduct::loadWeights(const Node& node)
{
    const Tensor& stored = node.input(contraction_.weightsOperand);
    // Padding is staged as zeros, and zero times infinity is not the nothing that the reference adds.
    if (plan_.padded && stored.type() == DataType::Float32 &&
        !std::ranges::all_of(stored.values<float>(), [](float weight) { return std::isfinite(weight); })) {
        return false;
    }
    const Tensor weights = finish_.kind == Finish::Kind::Hybrid ? signedWeights(stored) : unpacked(stored);
    const bool plain = plan_.method == Method::Plain;
    weights_ = plain ? weights : packWeights(node, contraction_, plan_, weights, plain_.zeroPoint);
    matrixBytes_ = plain ? byteSizeOf(weights.type(), weightsPerMatrix(contraction_)) : plan_.packedBytes;
    return true;
}

/// Transposes the input of BATCH_MATMUL, or repeats the channels of a depthwise convolution's, where that is needed.
Tensor TiledProduct::arrangedInput(const Node& node) const
{
    const Tensor& input = node.input(contraction_.inputOperand);
    const int64_t repeats = plan_.method == Method::Depthwise ? contraction_.channels() / contraction_.groups : 1;
    if (repeats == 1 && contraction_.step.input == 1) {
        return input;
    }
    std::array<int64_t, 3> extents{1, input.count(), repeats};
    std::array<int64_t, 3> steps{0, 1, 0};
    if (repeats == 1) {
        const int64_t size = contraction_.rows * contraction_.depth;
        extents = {input.count() / size, contraction_.rows, contraction_.depth};
        steps = {size, 1, contraction_.rows};
    }
    Tensor result = Tensor::uninitialized(input.type(), {input.count(), repeats});
    (input.type() == DataType::Float32 ? gather<float> : gather<uint8_t>)(input, extents, steps, result);
    return result;
}

Tensor TiledProduct::quantizedInput(const Node& node, const Tensor& input, std::vector<float>& rowScales) const
{
    const int64_t rows = node.input(contraction_.inputOperand).count() / rowLength_;
    const int64_t length = input.count() / rows;
    Tensor result = Tensor::uninitialized(DataType::Int16, input.shape());
    rowScales.resize(rows);
    runRanges(node, rows, 2.0 / static_cast<double>(length), [&](int64_t first, int64_t count) {
        for (int64_t row = first; row < first + count; ++row) {
            const std::span<const float> values = input.values<float>().subspan(row * length, length);
            rowScales[row] =
                routines_->quantizeRow(values, asymmetric_, &result.mutableValues<int16_t>()[row * length]).scale;
        }
    });
    return result;
}

void TiledProduct::run(Node& node) const
{
    uint8_t* output = node.allocateUninitializedOutput(0, contraction_.output).mutableBytes().data();
    Tensor input = arrangedInput(node);
    std::vector<float> rowScales;
    if (finish_.kind == Finish::Kind::Hybrid) {
        input = quantizedInput(node, input, rowScales);
    }
    const Operands operands{input.bytes().data(), output, rowScales.data()};
    runTasks(node, plan_.images * plan_.tileRows * plan_.tileColumns * std::ssize(plan_.passes), plan_.cycles,
             [&](int64_t task) { runTile(operands, task); });
}

void TiledProduct::stage(const Tile& tile, const uint8_t* image, uint8_t* staged) const
{
    const Pass& pass = tile.pass;
    const int64_t pixelBytes = pass.inputs * plan_.factorBytes();
    const int64_t top = pass.height.source(tile.top, 0);
    const int64_t left = pass.width.source(tile.left, 0);
    const int64_t height = coverage(pass.height, tile.height);
    const int64_t width = coverage(pass.width, tile.width);
    const int64_t before = std::clamp<int64_t>(-left, 0, width);
    const int64_t inside = std::clamp<int64_t>(pass.width.input - left - before, 0, width - before);
    const auto copy = [&](int64_t y, int64_t pixels, uint8_t* target) {
        const int64_t first = (y * pass.width.input + left + before) * plan_.inputChannels + pass.firstInput;
        stage_(image + first * inputBytes_, {pixels, pass.inputs, plan_.inputChannels}, inputZero_, target);
    };
    if (!plan_.padded && pass.stagedWidth == pass.width.input) {
        // A phase of a transposed convolution may cover less than a whole row.
        copy(top, (height - 1) * pass.stagedWidth + width, staged);
        return;
    }
    for (int64_t y = top; y < top + height; ++y, staged += pass.stagedWidth * pixelBytes) {
        if (y < 0 || y >= pass.height.input || inside == 0) {
            std::memset(staged, 0, width * pixelBytes);
            continue;
        }
        if (before > 0) {
            std::memset(staged, 0, before * pixelBytes);
        }
        copy(y, inside, staged + before * pixelBytes);
        if (before + inside < width) {
            std::memset(staged + (before + inside) * pixelBytes, 0, (width - before - inside) * pixelBytes);
        }
    }
}

void TiledProduct::multiply(const Chunk& chunk) const
{
    switch (plan_.method) {
    case Method::Packed:
        (plan_.factor == DataType::Float32 ? routines_->multiplyFloats : routines_->multiplyPairs)(chunk);
        break;
    case Method::Depthwise: routines_->multiplyDepthwise(chunk); break;
    case Method::Plain: routines_->multiplyPlain(weights_.type())(chunk, plain_); break;
    }
}

void TiledProduct::runTile(const Operands& operands, int64_t task) const
{
    const Pass& pass = plan_.passes[task % std::ssize(plan_.passes)];
    const int64_t tileIndex = task / std::ssize(plan_.passes);
    const int64_t left = tileIndex % plan_.tileColumns * plan_.tileWidth;
    const int64_t top = tileIndex / plan_.tileColumns % plan_.tileRows * plan_.tileHeight;
    const int64_t image = tileIndex / plan_.tileColumns / plan_.tileRows;
    const Tile tile{pass, top, left, std::min(plan_.tileHeight, pass.height.output - top),
                    std::min(plan_.tileWidth, pass.width.output - left)};
    if (tile.height <= 0 || tile.width <= 0) {
        return;
    }
    const Contraction::Run start = types_.stackedWeights
                                       ? contraction_.matrixAt(image)
                                       : Contraction::Run{image * plan_.inputPixels * plan_.inputChannels, 0};
    const int64_t pixelBytes = pass.inputs * plan_.factorBytes();
    const uint8_t* input = operands.input + start.input * inputBytes_;
    if (pass.stagedWidth > 0) {
        uint8_t* staged = threadScratch(plan_.stagedBytes);
        stage(tile, input, staged);
        input = staged;
    } else {
        input += (pass.height.source(top, 0) * pass.width.input + pass.width.source(left, 0)) * pixelBytes;
    }

    Chunk chunk;
    chunk.segments = pass.segments;
    chunk.segmentWords = pass.segmentWords;
    chunk.weights = weights_.bytes().data() +
                    (start.weight > 0 ? start.weight / weightsPerMatrix(contraction_) : 0) * matrixBytes_ +
                    (plan_.method == Method::Plain ? 0 : pass.packedOffset);
    chunk.firstChannel = pass.firstChannel;
    chunk.channels = pass.channels;
    chunk.finish = &finish_;

    const int64_t inputRowStep =
        pass.height.stride * (pass.stagedWidth > 0 ? pass.stagedWidth : pass.width.input) * pixelBytes;
    const int64_t inputStep = pass.width.stride * pixelBytes;
    const int64_t outputPixelBytes = contraction_.channels() * outputBytes_;
    const int64_t outputStep = pass.columnStep * outputPixelBytes;
    const int64_t outputRowStep = pass.rowStep * outputPixelBytes;
    uint8_t* output = operands.output + (image * plan_.outputPixels + pass.firstPixel) * outputPixelBytes +
                      top * outputRowStep + left * outputStep;
    const int64_t pixels = tile.height * tile.width;
    for (int64_t done = 0, y = 0, x = 0; done < pixels; done += chunk.rows) {
        const int64_t rows = pixels - done <= Chunk::kMostRows ? pixels - done : kChunkRows;
        for (int64_t row = 0; row < rows; ++row) {
            chunk.inputs[row] = input + y * inputRowStep + x * inputStep;
            chunk.outputs[row] = output + y * outputRowStep + x * outputStep;
            if (++x == tile.width) {
                x = 0;
                ++y;
            }
        }
        std::fill_n(&chunk.inputs[rows], Chunk::kSpareRows, chunk.inputs[rows - 1]);
        for (int64_t row = 0; operands.rowScales != nullptr && row < rows; ++row) {
            // Only a column of pixels can span several quantized rows.
            const int64_t channels = contraction_.groups * contraction_.depth;
            const int64_t pixel = start.input / plan_.inputChannels + (plan_.pointwise ? top + done + row : 0);
            chunk.rowScales[row] = operands.rowScales[pixel * channels / rowLength_];
        }
        chunk.rows = rows;
        multiply(chunk);
    }
}

} // namespace tensorstep::kernels::simd
