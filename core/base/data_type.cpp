#include "core/base/data_type.h"

#include "core/base/shape.h"

#include <array>
#include <limits>

namespace tensorstep {
namespace {

enum class Kind : uint8_t { Float, Signed, Unsigned, Complex, Bool, Other };

struct Facts {
    const char* name;
    int bits;
    Kind kind;
};

constexpr std::array<Facts, kDataTypeCount> kFacts{{
    {"float32", 32, Kind::Float},      {"float16", 16, Kind::Float},    {"int32", 32, Kind::Signed},
    {"uint8", 8, Kind::Unsigned},      {"int64", 64, Kind::Signed},     {"string", 0, Kind::Other},
    {"bool", 8, Kind::Bool},           {"int16", 16, Kind::Signed},     {"complex64", 64, Kind::Complex},
    {"int8", 8, Kind::Signed},         {"float64", 64, Kind::Float},    {"complex128", 128, Kind::Complex},
    {"uint64", 64, Kind::Unsigned},    {"resource", 32, Kind::Other},   {"variant", 0, Kind::Other},
    {"uint32", 32, Kind::Unsigned},    {"uint16", 16, Kind::Unsigned},  {"int4", 4, Kind::Signed},
    {"bfloat16", 16, Kind::Float},     {"int2", 2, Kind::Signed},       {"uint4", 4, Kind::Unsigned},
    {"float8_e4m3fn", 8, Kind::Float}, {"float8_e5m2", 8, Kind::Float},
}};

Facts factsOf(DataType type)
{
    return isKnown(type) ? kFacts[static_cast<size_t>(type)] : Facts{"", 0, Kind::Other};
}

} // namespace

std::string toString(DataType type)
{
    return isKnown(type) ? factsOf(type).name : fmt::format("type {}", static_cast<int>(type));
}

int bitsOf(DataType type)
{
    return factsOf(type).bits;
}

int64_t byteSizeOf(DataType type, int64_t count)
{
    const int64_t bits = checkedProduct(count, bitsOf(type));
    return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

bool isFloat(DataType type)
{
    return factsOf(type).kind == Kind::Float;
}

bool isInteger(DataType type)
{
    const Kind kind = factsOf(type).kind;
    return kind == Kind::Signed || kind == Kind::Unsigned;
}

bool isComplex(DataType type)
{
    return factsOf(type).kind == Kind::Complex;
}

bool isNumeric(DataType type)
{
    return factsOf(type).kind != Kind::Other;
}

IntegerRange rangeOf(DataType type)
{
    constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
    const Facts facts = factsOf(type);
    if (facts.kind == Kind::Signed) {
        const int64_t max = kLargest >> (64 - facts.bits);
        return {-max - 1, max};
    }
    if (facts.kind == Kind::Unsigned) {
        return {0, facts.bits == 64 ? kLargest : kLargest >> (63 - facts.bits)};
    }
    return {0, facts.kind == Kind::Bool ? 1 : 0};
}

} // namespace tensorstep
