#include "core/kernels/simd/product_routines.h"

#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/product_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/finish-inl.h"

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
        } else if constexpr (std::is_same_v<To, float>) {
            store(toFloats(hn::Sub(loadWidened<int32_t>(source + i), splat(zeroPoint))), target + i);
        } else {
            store(hn::Sub(loadWidened<To>(source + i), splat(static_cast<To>(zeroPoint))), target + i);
        }
    };
    if (length < kStep) {
        for (int64_t i = 0; i < length; ++i) {
            target[i] = static_cast<To>(source[i] - zeroPoint);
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

ProductRoutines::Stage stage(DataType from, DataType to)
{
    const bool floats = to == DataType::Float32;
    switch (from) {
    case DataType::Int8: return floats ? stageRuns<int8_t, float> : stageRuns<int8_t, int16_t>;
    case DataType::UInt8: return floats ? stageRuns<uint8_t, float> : stageRuns<uint8_t, int16_t>;
    case DataType::Int16: return floats ? stageRuns<int16_t, float> : stageRuns<int16_t, int16_t>;
    default: return stageRuns<float, float>;
    }
}

template <class Word>
HWY_INLINE auto splatWord(const uint8_t* source)
{
    return splat(loadUnaligned<Word>(source));
}

/// The innermost loop: `Rows` × `Vectors` sums stay in registers while the whole depth goes by.
template <class Word, int Rows, int Vectors>
HWY_INLINE void multiplyRows(const Chunk& chunk, int64_t firstRow, const Word* weights, Column<Word>* columns)
{
    hn::Vec<Full<Word>> sums[Rows * Vectors];
#pragma GCC unroll 16
    for (auto& sum : sums) {
        sum = splat(Word{0});
    }
    const uint8_t* const* inputs = &chunk.inputs[firstRow];
    for (const int64_t segment : chunk.segments) {
        const int64_t end = segment + chunk.segmentWords * kWordBytes;
        int64_t offset = segment;
        do {
#pragma GCC unroll 8
            for (int row = 0; row < Rows; ++row) {
                const auto input = splatWord<Word>(inputs[row] + offset);
#pragma GCC unroll 4
                for (int vector = 0; vector < Vectors; ++vector) {
                    auto& sum = sums[row * Vectors + vector];
                    sum = multiplyAdd(input, load(weights + vector * kLanes), sum);
                }
            }
            weights += Vectors * kLanes;
            offset += kWordBytes;
        } while (offset < end);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Rows * Vectors; ++i) {
        store(sums[i], columns[i % Vectors].row(firstRow + i / Vectors));
    }
}

template <class Word, int Rows, int Vectors>
HWY_NOINLINE void multiplyPanel(const Chunk& chunk, const Word* weights, Column<Word>* columns)
{
    int64_t row = 0;
    for (; row + 2 < chunk.rows && row + Rows - 2 < chunk.rows; row += Rows) {
        multiplyRows<Word, Rows, Vectors>(chunk, row, weights, columns);
    }
    for (; row < chunk.rows; row += 2) {
        multiplyRows<Word, 2, Vectors>(chunk, row, weights, columns);
    }
}

template <class Word>
void multiplyPacked(const Chunk& chunk)
{
    // As many rows as 16 registers allow. Integer products need one for themselves.
    constexpr int kRowsOfThree = std::is_same_v<Word, float> ? 4 : 3;
    std::array<Column<Word>, 3> columns;
    const auto* weights = reinterpret_cast<const Word*>(chunk.weights);
    const int64_t vectors = (chunk.channels + kLanes - 1) / kLanes;
    for (int64_t vector = 0; vector < vectors;) {
        const int64_t width = panelVectors(vectors - vector);
        if (width == 2) {
            multiplyPanel<Word, 6, 2>(chunk, weights, columns.data());
        } else if (width == 3) {
            multiplyPanel<Word, kRowsOfThree, 3>(chunk, weights, columns.data());
        } else {
            multiplyPanel<Word, 8, 1>(chunk, weights, columns.data());
        }
        for (int64_t i = 0; i < width; ++i) {
            finishColumn(chunk, columns[i], vector++);
        }
        weights += std::ssize(chunk.segments) * chunk.segmentWords * width * kLanes;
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

/// The factors of plain weights of one type.
template <class Weight>
struct Plain {
    static constexpr bool kFloat = std::is_same_v<Weight, float>;
    using Input = std::conditional_t<kFloat, float, int16_t>;
    using Sum = std::conditional_t<kFloat, float, int32_t>;
    using Sums = hn::Vec<Full<Sum>>;
    static constexpr int64_t kStep = hn::MaxLanes(Full<Input>());
    /// Channels that share each load of the input.
    static constexpr int kChannels = 4;

    HWY_INLINE static auto factors(const Weight* weights, [[maybe_unused]] int32_t zeroPoint)
    {
        if constexpr (kFloat) {
            return load(weights);
        } else {
            return hn::Sub(loadWidened<int16_t>(weights), splat(static_cast<int16_t>(zeroPoint)));
        }
    }

    /// Adds, lane by lane, the products of each vector that starts in [first, end).
    HWY_INLINE static void add(const Input* input, const Weight* const* rows, int64_t first, int64_t end,
                               int32_t zeroPoint, Sums* sums)
    {
        // Short rows of bytes side by side defeat the processor's own prefetching. The next ones follow in memory, and
        // a hint past the last is harmless.
        const auto next = reinterpret_cast<uintptr_t>(rows[kChannels - 1]) + (rows[1] - rows[0]) * sizeof(Weight);
        for (int64_t i = first; i < end; i += kStep) {
            if constexpr (!kFloat) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr)
                __builtin_prefetch(reinterpret_cast<const void*>(next + i * kChannels * sizeof(Weight)));
            }
            const auto inputs = bitsAs<Sum>(load(input + i));
#pragma GCC unroll 4
            for (int channel = 0; channel < kChannels; ++channel) {
                sums[channel] = multiplyAdd(inputs, bitsAs<Sum>(factors(rows[channel] + i, zeroPoint)), sums[channel]);
            }
        }
    }
};

/// Calls `sum(row, weight rows, channels, results)` for four channels at a time, and finishes the results.
template <class Weight, class Sum, class SumChannels>
HWY_INLINE void forPlainChannels(const Chunk& chunk, int64_t depth, SumChannels sum)
{
    constexpr int kChannels = Plain<Weight>::kChannels;
    Column<Sum> column;
    for (int64_t vector = 0; vector * kLanes < chunk.channels; ++vector) {
        for (int64_t lane = 0; lane < kLanes; lane += kChannels) {
            std::array<int64_t, kChannels> channels;
            std::array<const Weight*, kChannels> rows;
#pragma GCC unroll 4
            for (int i = 0; i < kChannels; ++i) {
                channels[i] = chunk.firstChannel +
                              std::min(vectorStart(vector, kLanes, chunk.channels) + lane + i, chunk.channels - 1);
                rows[i] = reinterpret_cast<const Weight*>(chunk.weights) + channels[i] * depth;
            }
            for (int64_t row = 0; row < chunk.rows; ++row) {
                sum(row, rows.data(), channels.data(), column.row(row) + lane);
            }
        }
        finishColumn(chunk, column, vector);
    }
}

template <class Weight>
void multiplyPlain(const Chunk& chunk, PlainWeights weights)
{
    using P = Plain<Weight>;
    using Sum = typename P::Sum;
    const int64_t whole = weights.depth / P::kStep * P::kStep;
    const auto sum = [&](int64_t row, const Weight* const* rows, const int64_t*, Sum* results) HWY_ATTR {
        const auto* input = reinterpret_cast<const typename P::Input*>(chunk.inputs[row]);
        const auto zero = splat(Sum{0});
        typename P::Sums sums[P::kChannels]{zero, zero, zero, zero};
        P::add(input, rows, 0, whole, weights.zeroPoint, sums);
#pragma GCC unroll 4
        for (int channel = 0; channel < P::kChannels; ++channel) {
            Sum total = sumOfLanes(sums[channel]);
            for (int64_t i = whole; i < weights.depth; ++i) {
                total += input[i] * (rows[channel][i] - weights.zeroPoint);
            }
            results[channel] = total;
        }
    };
    forPlainChannels<Weight, Sum>(chunk, weights.depth, sum);
}

/// Blocks are whole vectors.
void multiplySigned(const Chunk& chunk, PlainWeights weights)
{
    using P = Plain<int8_t>;
    if (weights.blocks == 1) {
        multiplyPlain<int8_t>(chunk, weights);
        return;
    }
    const int64_t size = weights.depth / weights.blocks;
    const float* scales = chunk.finish->weightScales.data();
    const auto sum = [&](int64_t row, const int8_t* const* rows, const int64_t* channels, float* results) HWY_ATTR {
        const Floats zero = splat(0.0F);
        Floats totals[P::kChannels]{zero, zero, zero, zero};
        for (int64_t block = 0; block < weights.blocks; ++block) {
            Integers sums[P::kChannels]{splat(0), splat(0), splat(0), splat(0)};
            P::add(reinterpret_cast<const int16_t*>(chunk.inputs[row]), rows, block * size, (block + 1) * size, 0,
                   sums);
#pragma GCC unroll 4
            for (int i = 0; i < P::kChannels; ++i) {
                totals[i] =
                    hn::MulAdd(toFloats(sums[i]), splat(scales[channels[i] * weights.blocks + block]), totals[i]);
            }
        }
#pragma GCC unroll 4
        for (int i = 0; i < P::kChannels; ++i) {
            results[i] = sumOfLanes(totals[i]) * chunk.rowScales[row];
        }
    };
    forPlainChannels<int8_t, float>(chunk, weights.depth, sum);
}

ProductRoutines::MultiplyPlain plainRoutine(DataType weights)
{
    switch (weights) {
    case DataType::Int8: return multiplySigned;
    case DataType::UInt8: return multiplyPlain<uint8_t>;
    default: return multiplyPlain<float>;
    }
}

/// The last vector of a row moves back to end with it, and the lanes that it repeats are cleared.
template <class Weight, class P = Plain<Weight>>
void addProduct(const Weight* matrix, std::span<const typename P::Input> vector, std::span<typename P::Sum> sums)
{
    using Sum = typename P::Sum;
    const int64_t length = std::ssize(vector);
    const int64_t last = length - P::kStep;
    const auto repeated = hn::FirstN(Full<typename P::Input>(), (P::kStep - length % P::kStep) % P::kStep);
    const auto fresh = [&](auto values) TENSORSTEP_INLINE { return bitsAs<Sum>(hn::IfThenZeroElse(repeated, values)); };
    const auto tail = fresh(load(&vector[last]));
    for (int64_t first = 0; first < std::ssize(sums); first += P::kChannels) {
        const Weight* rows[P::kChannels];
        typename P::Sums totals[P::kChannels];
#pragma GCC unroll 4
        for (int i = 0; i < P::kChannels; ++i) {
            rows[i] = matrix + std::min(first + i, std::ssize(sums) - 1) * length;
            totals[i] = multiplyAdd(tail, fresh(P::factors(rows[i] + last, 0)), splat(Sum{0}));
        }
        P::add(vector.data(), rows, 0, last, 0, totals);
#pragma GCC unroll 4
        for (int i = 0; i < P::kChannels; ++i) {
            if (first + i < std::ssize(sums)) {
                sums[first + i] += sumOfLanes(totals[i]);
            }
        }
    }
}

RowScale quantizeCentered(std::span<const float> row, bool asymmetric, int16_t* stored)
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
    const RowScale scale = RowScale::of(low, high, asymmetric);
    const Floats least = splat(static_cast<float>(scale.lowest - scale.zeroPoint));
    const Floats most = splat(static_cast<float>(127 - scale.zeroPoint));
    for (int64_t i = 0; i < whole; i += kLanes) {
        const Floats steps = atMost(atLeast(least, hn::Mul(load(&row[i]), splat(scale.inverse))), most);
        store(hn::DemoteTo(PerWord<int16_t>(), roundedAway(steps)), stored + i);
    }
    for (int64_t i = whole; i < std::ssize(row); ++i) {
        stored[i] = static_cast<int16_t>(scale.quantize(row[i]) - scale.zeroPoint);
    }
    return scale;
}

} // namespace

const ProductRoutines* routines()
{
    static constexpr ProductRoutines kRoutines{kLanes,
                                               stage,
                                               multiplyPacked<float>,
                                               multiplyPacked<int32_t>,
                                               multiplyDepthwise,
                                               plainRoutine,
                                               addProduct<float>,
                                               addProduct<int8_t>,
                                               quantizeCentered};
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
