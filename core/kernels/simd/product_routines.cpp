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
    constexpr int32_t kFlip = flipOffset(kDataTypeOf<From>, kDataTypeOf<To>);
    const hn::Rebind<From, Full<To>> tag;
    const auto converted = [&](auto values) TENSORSTEP_INLINE {
        if constexpr (std::is_same_v<From, To>) {
            return values;
        } else if constexpr (sizeof(To) == 1) {
            return hn::Add(bitsAs<To>(values), splat(static_cast<To>(kFlip)));
        } else if constexpr (std::is_same_v<To, float>) {
            return toFloats(hn::Sub(hn::PromoteTo(Full<int32_t>(), values), splat(zeroPoint)));
        } else {
            return hn::Sub(hn::PromoteTo(Full<To>(), values), splat(static_cast<To>(zeroPoint)));
        }
    };
    if (length >= kStep) {
#pragma GCC unroll 2
        for (int64_t i = 0; i < length - kStep; i += kStep) {
            store(converted(hn::LoadU(tag, source + i)), target + i);
        }
        store(converted(hn::LoadU(tag, source + length - kStep)), target + length - kStep);
    } else if constexpr (kHasMasks) {
        storeFirst(converted(loadFirst(tag, length, source)), length, target);
    } else {
        for (int64_t i = 0; i < length; ++i) {
            target[i] = static_cast<To>(source[i] - (sizeof(To) == 1 ? -kFlip : zeroPoint));
        }
    }
}

template <class From, class To>
void stageRuns(const uint8_t* source, const Runs& runs, int32_t zeroPoint, uint8_t* target)
{
    const int64_t step = runs.sourceStep;
    const int64_t count = step == runs.length ? 1 : runs.count;
    const int64_t length = step == runs.length ? runs.count * step : runs.length;
    for (int64_t run = 0; run < count; ++run) {
        stageRun(reinterpret_cast<const From*>(source) + run * step, length, zeroPoint,
                 reinterpret_cast<To*>(target) + run * length);
    }
}

/// Each run is a pixel. With fewer channels than lanes, a pixel spills into the next, which is written after it.
template <class Byte>
void stageNeighbours(const uint8_t* source, const Runs& given, int32_t zeroPoint, uint8_t* target)
{
    // A copy, which the stores cannot alias.
    const Runs runs = given;
    constexpr int32_t kFlip = std::is_same_v<Byte, DotInput> ? 0 : 0x80;
    const Integers padding = splat((zeroPoint & 0xFF) ^ kFlip);
    const int64_t overhang = (std::max<int64_t>(kLanes - runs.length, 0) + runs.sourceStep - 1) / runs.sourceStep;
    for (int64_t vector = 0; vector * kLanes < runs.length; ++vector) {
        const uint8_t* from = source + vectorStart(vector, kLanes, runs.length);
        int32_t* to = reinterpret_cast<int32_t*>(target) + vectorStart(vector, kLanes, runs.length);
        Integers words = hn::Mul(padding, splat(0x01010101));
        const auto shiftIn = [&](Integers bytes) TENSORSTEP_INLINE {
            words = hn::Or(hn::ShiftLeft<8>(words), bytes);
            store(words, to);
            to += runs.length;
        };
        int64_t run = 0;
#pragma GCC unroll 4
        for (; run < runs.count - overhang; ++run, from += runs.sourceStep) {
            shiftIn(hn::Xor(loadWidened<int32_t>(from), splat(kFlip)));
        }
        for (; run < runs.count; ++run, from += runs.sourceStep) {
            shiftIn(hn::Xor(hn::PromoteTo(Full<int32_t>(), loadFirst(PerWord<uint8_t>(), runs.length, from)),
                            splat(kFlip)));
        }
        for (run = 0; run < runs.trailing; ++run) {
            shiftIn(padding);
        }
    }
}

template <class Byte>
ProductRoutines::Stage stageBytes(DataType to)
{
    switch (to) {
    case DataType::Float32: return stageRuns<Byte, float>;
    case DataType::Int16: return stageRuns<Byte, int16_t>;
    case kNeighbours: return stageNeighbours<Byte>;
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
    int64_t channel;
    std::array<hn::Vec<Full<Sum>>, kWidestPanel> starts;
    std::array<Column<Sum>, kWidestPanel> columns;
};

/// Every tensor is kept, so an output is never in a near cache, and floats come faster than its lines would.
template <int Rows, int Vectors>
HWY_INLINE void prefetchOutputs(const Chunk& chunk, int64_t firstRow, int64_t channel)
{
    constexpr int64_t kLineFloats = 16;
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
        for (int64_t last = Vectors * kLanes - 1; last >= 0; last -= kLineFloats) {
            __builtin_prefetch(reinterpret_cast<float*>(chunk.outputs[firstRow + row]) + channel + last);
        }
    }
}

/// The innermost loop: `Rows` × `Vectors` sums stay in registers while the whole depth goes by.
template <class Products, int Rows, int Vectors, class Sum>
HWY_INLINE void multiplyRows(const Chunk& chunk, int64_t firstRow, Panel<Sum>& panel)
{
    hn::Vec<Full<Sum>> sums[Rows * Vectors];
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Vectors; ++i) {
        sums[i] = sizeof(typename Products::Input) == 1 ? panel.starts[i % Vectors] : splat(Sum{0});
    }
    if constexpr (std::is_same_v<Sum, float>) {
        prefetchOutputs<Rows, Vectors>(chunk, firstRow, panel.channel);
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
    for (; row + 2 <= chunk.rows; row += 2) {
        multiplyRows<Products, 2, Vectors>(chunk, row, panel);
    }
    if (row < chunk.rows) {
        multiplyRows<Products, 1, Vectors>(chunk, row, panel);
    }
}

/// What sums of bytes start from, which takes out a zero point that all inputs share.
HWY_INLINE Integers startOf(const Chunk& chunk, const int32_t* weightSums)
{
    return hn::Mul(load(weightSums), splat(-chunk.inputZero));
}

/// Takes out the other zero points: each row's own, and the weights', whose products are `rowTerms`.
void correctColumn(const Chunk& chunk, const int32_t* weightSums, const Column<int32_t>* rowTerms,
                   Column<int32_t>& column)
{
    const int64_t rows = chunk.rows;
    if (chunk.weightZero != 0) {
#pragma GCC unroll 4
        for (int64_t row = 0; row < rows; ++row) {
            store(hn::Sub(load(column.row(row)), load(rowTerms->row(row))), column.row(row));
        }
    }
    if (chunk.finish->kind == Finish::Kind::Hybrid) {
        for (int64_t row = 0; row < rows; ++row) {
            store(hn::Sub(load(column.row(row)), hn::Mul(load(weightSums), splat(chunk.rowZeros[row]))),
                  column.row(row));
        }
    }
}

template <class Products>
void multiplyPacked(const Chunk& chunk)
{
    using Sum = typename Products::Sum;
    constexpr bool kBytes = std::is_same_v<Products, QuadProducts>;
    const auto* weights = reinterpret_cast<const Sum*>(chunk.weights);
    const int64_t vectors = (chunk.channels + kLanes - 1) / kLanes;
    const int64_t perVector = std::ssize(chunk.segments) * chunk.segmentWords * kLanes;
    [[maybe_unused]] const Sum* weightSums = weights + vectors * perVector;
    [[maybe_unused]] Column<int32_t> rowTerms;
    Panel<Sum> panel;
    if constexpr (kBytes) {
        if (chunk.weightZero != 0) {
            panel.weights = weightSums + vectors * kLanes;
            panel.starts[0] = splat(0);
            multiplyPanel<Products, 1>(chunk, panel);
            std::copy_n(panel.columns[0].row(0), chunk.rows * kLanes, rowTerms.row(0));
        }
    }
    for (int64_t vector = 0; vector < vectors;) {
        const int64_t width = panelVectors(vectors - vector, kWidestPanel);
        panel.weights = weights + vector * perVector;
        panel.channel = chunk.channelOf(vector, kLanes);
        if constexpr (kBytes) {
            for (int64_t i = 0; i < width; ++i) {
                panel.starts[i] = startOf(chunk, weightSums + (vector + i) * kLanes);
            }
        }
        switch (width) {
        case 1: multiplyPanel<Products, 1>(chunk, panel); break;
        case 2: multiplyPanel<Products, 2>(chunk, panel); break;
        case 3: multiplyPanel<Products, 3>(chunk, panel); break;
        default: multiplyPanel<Products, kWidestPanel>(chunk, panel);
        }
        for (int64_t i = 0; i < width; ++i, ++vector) {
            if constexpr (kBytes) {
                correctColumn(chunk, weightSums + vector * kLanes, &rowTerms, panel.columns[i]);
            }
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

/// Without dot products, integers are multiplied as floats, which is exact for the small sums of one window.
template <class Products, class Result>
void multiplyChannels(const Chunk& chunk)
{
    using Sum = typename Products::Sum;
    constexpr bool kBytes = std::is_same_v<Products, QuadProducts>;
    constexpr bool kRounds = !std::is_same_v<Sum, Result>;
    constexpr int kRows = Chunk::kSpareRows;
    const int64_t vectors = (chunk.channels + kLanes - 1) / kLanes;
    const auto* panels = reinterpret_cast<const Sum*>(chunk.weights);
    const int64_t perVector = std::ssize(chunk.segments) * kLanes;
    Column<Result> column;
    for (int64_t vector = 0; vector < vectors; ++vector) {
        const int64_t channel = vectorStart(vector, kLanes, chunk.channels);
        [[maybe_unused]] const Sum* weightSums = panels + vectors * perVector + (kBytes ? vector * kLanes : 0);
        auto start = splat(static_cast<Sum>(kRounds ? kRounder : 0));
        if constexpr (kBytes) {
            start = startOf(chunk, weightSums);
        }
        for (int64_t firstRow = 0; firstRow < chunk.rows; firstRow += kRows) {
            if constexpr (std::is_same_v<Result, float>) {
                prefetchOutputs<kRows, 1>(chunk, firstRow, chunk.firstChannel + channel);
            }
            const Sum* weights = panels + vector * perVector;
            const uint8_t* const* inputs = &chunk.inputs[firstRow];
            hn::Vec<Full<Sum>> sums[kRows];
#pragma GCC unroll 8
            for (auto& sum : sums) {
                sum = start;
            }
            for (const int64_t segment : chunk.segments) {
                const auto weight = load(weights);
                weights += kLanes;
#pragma GCC unroll 8
                for (int row = 0; row < kRows; ++row) {
                    const auto* input = reinterpret_cast<const Sum*>(inputs[row] + (segment + channel * kWordBytes));
                    sums[row] = Products::add(load(input), weight, sums[row]);
                }
            }
#pragma GCC unroll 8
            for (int row = 0; row < kRows; ++row) {
                const auto result = bitsAs<Result>(sums[row]);
                store(kRounds ? hn::Sub(result, bitsAs<Result>(start)) : result, column.row(firstRow + row));
            }
        }
        if constexpr (kBytes) {
            correctColumn(chunk, weightSums, nullptr, column);
        }
        finishColumn(chunk, column, vector);
    }
}

ProductRoutines::Multiply depthwiseRoutine(DataType factor, bool integers)
{
    if (factor == kNeighbours) {
        return multiplyChannels<QuadProducts, int32_t>;
    }
    return integers ? multiplyChannels<FloatProducts, int32_t> : multiplyChannels<FloatProducts, float>;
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
    static constexpr ProductRoutines kRoutines{kLanes,        kWidestPanel,     stage,
                                               packedRoutine, depthwiseRoutine, quantizeFactors};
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
