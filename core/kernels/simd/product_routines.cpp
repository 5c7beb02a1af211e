#include "core/kernels/simd/product_routines.h"

#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/product_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/finish-inl.h"
#include "core/kernels/simd/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
#if TENSORSTEP_HAS_VECTORS
namespace {

template <class From, class To>
HWY_INLINE void stageRun(const From* source, int64_t length, int32_t zeroPoint, To* target)
{
    constexpr int64_t kStep = hn::MaxLanes(Full<To>());
    const auto convert = [&](int64_t i) HWY_ATTR {
        if constexpr (std::is_same_v<From, To>) {
            store(load(source + i), target + i);
        } else if constexpr (sizeof(To) == 1) {
            store(hn::Xor(bitsAs<To>(load(source + i)), splat(static_cast<To>(0x80))), target + i);
        } else if constexpr (std::is_same_v<To, float>) {
            store(toFloats(hn::Sub(loadWidened<int32_t>(source + i), splat(zeroPoint))), target + i);
        } else {
            store(hn::Sub(loadWidened<To>(source + i), splat(static_cast<To>(zeroPoint))), target + i);
        }
    };
    if (length < kStep) {
        for (int64_t i = 0; i < length; ++i) {
            target[i] = static_cast<To>(source[i] -
                                        (sizeof(To) == 1 ? flipOffset(kDataTypeOf<To>, kDataTypeOf<From>) : zeroPoint));
        }
        return;
    }
#pragma GCC unroll 2
    for (int64_t i = 0; i < length - kStep; i += kStep) {
        convert(i);
    }
    convert(length - kStep);
}

template <class From, class To>
void stageRuns(const uint8_t* source, Runs runs, int32_t zeroPoint, uint8_t* target)
{
    if (runs.sourceStep == runs.length) {
        runs = {1, runs.count * runs.length, 0};
    }
    for (int64_t run = 0; run < runs.count; ++run) {
        stageRun(reinterpret_cast<const From*>(source) + run * runs.sourceStep, runs.length, zeroPoint,
                 reinterpret_cast<To*>(target) + run * runs.length);
    }
}

template <class Byte>
ProductRoutines::Stage stageBytes(DataType to)
{
    switch (to) {
    case DataType::Float32: return stageRuns<Byte, float>;
    case DataType::Int16: return stageRuns<Byte, int16_t>;
    default: return stageRuns<Byte, DotInput>;
    }
}

ProductRoutines::Stage stage(DataType from, DataType to)
{
    switch (from) {
    case DataType::Int8: return stageBytes<int8_t>(to);
    case DataType::UInt8: return stageBytes<uint8_t>(to);
    case DataType::Int16: return to == DataType::Float32 ? stageRuns<int16_t, float> : stageRuns<int16_t, int16_t>;
    default: return stageRuns<float, float>;
    }
}

constexpr int64_t kWidestPanel = kHas32Registers ? 4 : 3;

/// One panel's weights, what its sums start from, and where they go.
template <class Sum>
struct Panel {
    const Sum* weights;
    std::array<hn::Vec<Full<Sum>>, kWidestPanel> starts;
    std::array<Column<Sum>, kWidestPanel> columns;
};

/// The innermost loop: `Rows` × `Vectors` sums stay in registers while the whole depth goes by.
template <class Products, int Rows, int Vectors, class Sum>
HWY_INLINE void multiplyRows(const Chunk& chunk, int64_t firstRow, Panel<Sum>& panel)
{
    hn::Vec<Full<Sum>> sums[Rows * Vectors];
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Vectors; ++i) {
        sums[i] = sizeof(typename Products::Input) == 1 ? panel.starts[i % Vectors] : splat(Sum{0});
    }
    const Sum* weights = panel.weights;
    const uint8_t* const* inputs = &chunk.inputs[firstRow];
    for (const int64_t segment : chunk.segments) {
        const int64_t end = segment + chunk.segmentWords * kWordBytes;
        int64_t offset = segment;
        do {
#pragma GCC unroll 8
            for (int row = 0; row < Rows; ++row) {
                const auto input = splat(loadUnaligned<Sum>(inputs[row] + offset));
#pragma GCC unroll 4
                for (int vector = 0; vector < Vectors; ++vector) {
                    auto& sum = sums[row * Vectors + vector];
                    sum = Products::add(input, load(weights + vector * kLanes), sum);
                }
            }
            weights += Vectors * kLanes;
            offset += kWordBytes;
        } while (offset < end);
    }
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Vectors; ++i) {
        store(sums[i], panel.columns[i % Vectors].row(firstRow + i / Vectors));
    }
}

template <class Products, int Vectors, class Sum>
HWY_NOINLINE void multiplyPanel(const Chunk& chunk, Panel<Sum>& panel)
{
    // As many rows as the registers hold sums for, beside the weights and an input. A pair's product needs one more.
    constexpr int kSums = kHas32Registers ? 24 : 12;
    constexpr bool kCrowded = !kHas32Registers && Vectors == 3 && std::is_same_v<Products, PairProducts>;
    constexpr int kRows = std::min<int>(kSums / Vectors, Chunk::kSpareRows) - (kCrowded ? 1 : 0);
    int64_t row = 0;
    for (; row + 2 < chunk.rows && row + kRows - 2 < chunk.rows; row += kRows) {
        multiplyRows<Products, kRows, Vectors>(chunk, row, panel);
    }
    for (; row < chunk.rows; row += 2) {
        multiplyRows<Products, 2, Vectors>(chunk, row, panel);
    }
}

/// Takes the zero points out of sums of bytes. One that all inputs share costs nothing, since the sums start from it.
class ZeroPoints {
public:
    ZeroPoints(const Chunk& chunk, const int32_t* afterPanels, int64_t vectors, Panel<int32_t>& spare)
        : chunk_(chunk), weightSums_(afterPanels)
    {
        if (chunk.weightZero != 0) {
            spare.weights = afterPanels + vectors * kLanes;
            spare.starts[0] = splat(0);
            multiplyPanel<QuadProducts, 1>(chunk, spare);
            std::copy_n(spare.columns[0].row(0), chunk.rows * kLanes, rowTerms_.row(0));
        }
    }

    Integers start(int64_t vector) const
    {
        return hn::Mul(load(weightSums_ + vector * kLanes), splat(-chunk_.inputZero));
    }

    void correct(Column<int32_t>& column, int64_t vector) const
    {
        const int64_t rows = chunk_.rows;
        if (chunk_.weightZero != 0) {
#pragma GCC unroll 4
            for (int64_t row = 0; row < rows; ++row) {
                store(hn::Sub(load(column.row(row)), load(rowTerms_.row(row))), column.row(row));
            }
        }
        if (chunk_.finish->kind == Finish::Kind::Hybrid) {
            const Integers weightSums = load(weightSums_ + vector * kLanes);
            for (int64_t row = 0; row < rows; ++row) {
                store(hn::Sub(load(column.row(row)), hn::Mul(weightSums, splat(chunk_.rowZeros[row]))),
                      column.row(row));
            }
        }
    }

private:
    const Chunk& chunk_;
    const int32_t* weightSums_;
    Column<int32_t> rowTerms_;
};

/// For factors that have none.
struct NoZeroPoints {
    explicit NoZeroPoints(const auto&... /*anything*/) {}
    void correct(const auto& /*column*/, int64_t /*vector*/) const {}
};

template <class Products>
void multiplyPacked(const Chunk& chunk)
{
    using Sum = typename Products::Sum;
    constexpr bool kBytes = std::is_same_v<Products, QuadProducts>;
    const auto* weights = reinterpret_cast<const Sum*>(chunk.weights);
    const int64_t vectors = (chunk.channels + kLanes - 1) / kLanes;
    const int64_t perVector = std::ssize(chunk.segments) * chunk.segmentWords * kLanes;
    Panel<Sum> panel;
    const std::conditional_t<kBytes, ZeroPoints, NoZeroPoints> zeroPoints(chunk, weights + vectors * perVector, vectors,
                                                                          panel);
    for (int64_t vector = 0; vector < vectors;) {
        const int64_t width = panelVectors(vectors - vector, kWidestPanel);
        panel.weights = weights + vector * perVector;
        if constexpr (kBytes) {
            for (int64_t i = 0; i < width; ++i) {
                panel.starts[i] = zeroPoints.start(vector + i);
            }
        }
        switch (width) {
        case 1: multiplyPanel<Products, 1>(chunk, panel); break;
        case 2: multiplyPanel<Products, 2>(chunk, panel); break;
        case 3: multiplyPanel<Products, 3>(chunk, panel); break;
        default: multiplyPanel<Products, kWidestPanel>(chunk, panel);
        }
        for (int64_t i = 0; i < width; ++i, ++vector) {
            zeroPoints.correct(panel.columns[i], vector);
            finishColumn(chunk, panel.columns[i], vector);
        }
    }
}

ProductRoutines::Multiply packedRoutine(DataType factor)
{
    switch (factor) {
    case DataType::Float32: return multiplyPacked<FloatProducts>;
    case DataType::Int16: return multiplyPacked<PairProducts>;
    default: return multiplyPacked<QuadProducts>;
    }
}

/// Integers are multiplied as floats here, which is exact for the small sums of one window.
template <class Sum>
void multiplyChannels(const Chunk& chunk)
{
    constexpr int kRows = Chunk::kSpareRows;
    Column<Sum> column;
    for (int64_t vector = 0; vector * kLanes < chunk.channels; ++vector) {
        const int64_t start = vectorStart(vector, kLanes, chunk.channels) * kWordBytes;
        for (int64_t firstRow = 0; firstRow < chunk.rows; firstRow += kRows) {
            const float* weights =
                reinterpret_cast<const float*>(chunk.weights) + vector * std::ssize(chunk.segments) * kLanes;
            const uint8_t* const* inputs = &chunk.inputs[firstRow];
            Floats sums[kRows];
#pragma GCC unroll 8
            for (Floats& sum : sums) {
                sum = splat(std::is_same_v<Sum, float> ? 0 : kRounder);
            }
            for (const int64_t segment : chunk.segments) {
                const Floats weight = load(weights);
                weights += kLanes;
#pragma GCC unroll 8
                for (int row = 0; row < kRows; ++row) {
                    const auto* input = reinterpret_cast<const float*>(inputs[row] + (segment + start));
                    sums[row] = hn::MulAdd(load(input), weight, sums[row]);
                }
            }
#pragma GCC unroll 8
            for (int row = 0; row < kRows; ++row) {
                if constexpr (std::is_same_v<Sum, float>) {
                    store(sums[row], column.row(firstRow + row));
                } else {
                    store(hn::Sub(bitsAs<int32_t>(sums[row]), bitsAs<int32_t>(splat(kRounder))),
                          column.row(firstRow + row));
                }
            }
        }
        finishColumn(chunk, column, vector);
    }
}

void multiplyDepthwise(const Chunk& chunk)
{
    if (chunk.finish->kind == Finish::Kind::Float) {
        multiplyChannels<float>(chunk);
    } else {
        multiplyChannels<int32_t>(chunk);
    }
}

template <class Stored>
RowScale quantizeTo(std::span<const float> row, bool asymmetric, Stored* stored)
{
    const int64_t whole = std::ssize(row) / kLanes * kLanes;
    Floats lows = splat(0.0F);
    Floats highs = lows;
    for (int64_t i = 0; i < whole; i += kLanes) {
        lows = atMost(lows, load(&row[i]));
        highs = atLeast(highs, load(&row[i]));
    }
    float low = hn::GetLane(hn::MinOfLanes(Full<float>(), lows));
    float high = hn::GetLane(hn::MaxOfLanes(Full<float>(), highs));
    for (const float value : row.subspan(whole)) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    RowScale scale = RowScale::of(low, high, asymmetric);
    const int32_t zeroPoint =
        sizeof(Stored) == 1 ? scale.zeroPoint + flipOffset(DataType::Int8, kDataTypeOf<Stored>) : 0;
    const Floats least = splat(static_cast<float>(scale.lowest - scale.zeroPoint));
    const Floats most = splat(static_cast<float>(127 - scale.zeroPoint));
    for (int64_t i = 0; i < whole; i += kLanes) {
        const Floats steps = atMost(atLeast(least, hn::Mul(load(&row[i]), splat(scale.inverse))), most);
        store(hn::DemoteTo(PerWord<Stored>(), hn::Add(roundedAway(steps), splat(zeroPoint))), stored + i);
    }
    for (int64_t i = whole; i < std::ssize(row); ++i) {
        stored[i] = static_cast<Stored>(scale.quantize(row[i]) - scale.zeroPoint + zeroPoint);
    }
    scale.zeroPoint = zeroPoint;
    return scale;
}

RowScale quantizeFactors(std::span<const float> row, bool asymmetric, DataType type, uint8_t* stored)
{
    return type == DataType::Int16 ? quantizeTo(row, asymmetric, reinterpret_cast<int16_t*>(stored))
                                   : quantizeTo(row, asymmetric, reinterpret_cast<DotInput*>(stored));
}

} // namespace

const ProductRoutines* routines()
{
    static constexpr ProductRoutines kRoutines{kLanes,        kWidestPanel,      stage,
                                               packedRoutine, multiplyDepthwise, quantizeFactors};
    return &kRoutines;
}
#else
const ProductRoutines* routines()
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(routines);

const ProductRoutines* productRoutines()
{
    return HWY_DYNAMIC_DISPATCH(routines)();
}

} // namespace tensorstep::kernels::simd
#endif
