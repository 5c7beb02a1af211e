#include "core/runtime/elements.h"

#include "core/base/complex_types.h"
#include "core/base/text.h"

#include <cmath>
#include <limits>

namespace tensorstep {
namespace {

int64_t packedAt(const Tensor& tensor, int64_t index)
{
    const int bits = bitsOf(tensor.type());
    const int64_t bit = index * bits;
    const int raw = tensor.bytes()[bit / 8] >> bit % 8 & ((1 << bits) - 1);
    const bool negative = tensor.type() != DataType::UInt4 && raw >> (bits - 1) != 0;
    return negative ? raw - (1 << bits) : raw;
}

template <class T>
void widenAll(const Tensor& tensor, int64_t first, std::span<double> out)
{
    const auto values = tensor.values<T>().subspan(first, out.size());
    std::ranges::transform(values, out.begin(), [](T value) {
        if constexpr (requires { value.imag(); }) {
            return static_cast<double>(std::abs(value));
        } else {
            return static_cast<double>(value);
        }
    });
}

void setRounded(Tensor& tensor, int64_t index, double value)
{
    const double rounded = std::isnan(value) ? 0 : std::round(value);
    if (tensor.type() == DataType::UInt64) {
        tensor.mutableValues<uint64_t>()[index] =
            rounded >= 0x1p64 ? std::numeric_limits<uint64_t>::max() : static_cast<uint64_t>(std::max(rounded, 0.0));
        return;
    }
    const auto [min, max] = rangeOf(tensor.type());
    // The largest int64 is not a double, so it cannot be reached by clamping.
    const bool tooLarge = rounded >= static_cast<double>(max);
    setInteger(tensor, index, tooLarge ? max : static_cast<int64_t>(std::max(rounded, static_cast<double>(min))));
}

template <class T>
std::string complexText(std::complex<T> value)
{
    return fmt::format("{}{:+}i", value.real(), value.imag());
}

} // namespace

void readNumbers(const Tensor& tensor, int64_t first, std::span<double> out)
{
    const auto eachBy = [&](auto read) {
        for (int64_t i = 0; i < std::ssize(out); ++i) {
            out[i] = static_cast<double>(read(first + i));
        }
    };
    switch (tensor.type()) {
    case DataType::Float32: return widenAll<float>(tensor, first, out);
    case DataType::Float64: return widenAll<double>(tensor, first, out);
    case DataType::Float16: return widenAll<Float16>(tensor, first, out);
    case DataType::BFloat16: return widenAll<BFloat16>(tensor, first, out);
    case DataType::Complex64: return widenAll<Complex64>(tensor, first, out);
    case DataType::Complex128: return widenAll<Complex128>(tensor, first, out);
    case DataType::Int8: return widenAll<int8_t>(tensor, first, out);
    case DataType::UInt8: return widenAll<uint8_t>(tensor, first, out);
    case DataType::Int16: return widenAll<int16_t>(tensor, first, out);
    case DataType::Int32: return widenAll<int32_t>(tensor, first, out);
    case DataType::UInt64: return widenAll<uint64_t>(tensor, first, out);
    case DataType::Float8E4M3: return eachBy([&](int64_t i) { return float8E4M3ToFloat(tensor.bytes()[i]); });
    case DataType::Float8E5M2: return eachBy([&](int64_t i) { return float8E5M2ToFloat(tensor.bytes()[i]); });
    default:
        require(isNumeric(tensor.type()), "a tensor of {} holds no numbers", tensor.type());
        return eachBy([&](int64_t i) { return integerAt(tensor, i); });
    }
}

double numberAt(const Tensor& tensor, int64_t index)
{
    double number = 0;
    readNumbers(tensor, index, {&number, 1});
    return number;
}

int64_t integerAt(const Tensor& tensor, int64_t index)
{
    switch (tensor.type()) {
    case DataType::Int32: return tensor.values<int32_t>()[index];
    case DataType::Int64: return tensor.values<int64_t>()[index];
    case DataType::Int16: return tensor.values<int16_t>()[index];
    case DataType::Int8: return tensor.values<int8_t>()[index];
    case DataType::UInt16: return tensor.values<uint16_t>()[index];
    case DataType::UInt32: return tensor.values<uint32_t>()[index];
    case DataType::UInt64: return static_cast<int64_t>(tensor.values<uint64_t>()[index]);
    case DataType::UInt8:
    case DataType::Bool: return tensor.bytes()[index];
    case DataType::Int4:
    case DataType::UInt4:
    case DataType::Int2: return packedAt(tensor, index);
    default: fail("expected a tensor of integers, got {}", tensor.type());
    }
}

std::vector<int64_t> integersOf(const Tensor& tensor)
{
    std::vector<int64_t> integers(tensor.count());
    for (int64_t i = 0; i < tensor.count(); ++i) {
        integers[i] = integerAt(tensor, i);
    }
    return integers;
}

void setInteger(Tensor& tensor, int64_t index, int64_t value)
{
    const std::span<uint8_t> bytes = tensor.mutableBytes();
    if (tensor.type() == DataType::Bool) {
        bytes[index] = value != 0 ? 1 : 0;
        return;
    }
    require(isInteger(tensor.type()), "expected a tensor of integers, got {}", tensor.type());
    const int bits = bitsOf(tensor.type());
    const int64_t bit = index * bits;
    if (bits >= 8) {
        copyBytes(&bytes[bit / 8], &value, bits / 8);
        return;
    }
    const uint64_t mask = ((1U << bits) - 1) << bit % 8;
    bytes[bit / 8] = static_cast<uint8_t>((bytes[bit / 8] & ~mask) | (static_cast<uint64_t>(value) << bit % 8 & mask));
}

void setNumber(Tensor& tensor, int64_t index, double value)
{
    const auto single = static_cast<float>(value);
    switch (tensor.type()) {
    case DataType::Float32: tensor.mutableValues<float>()[index] = single; break;
    case DataType::Float64: tensor.mutableValues<double>()[index] = value; break;
    case DataType::Float16: tensor.mutableValues<Float16>()[index] = Float16(single); break;
    case DataType::BFloat16: tensor.mutableValues<BFloat16>()[index] = BFloat16(single); break;
    case DataType::Complex64: tensor.mutableValues<Complex64>()[index] = single; break;
    case DataType::Complex128: tensor.mutableValues<Complex128>()[index] = value; break;
    case DataType::Float8E4M3: tensor.mutableBytes()[index] = floatToFloat8E4M3(single); break;
    case DataType::Float8E5M2: tensor.mutableBytes()[index] = floatToFloat8E5M2(single); break;
    case DataType::Bool: setInteger(tensor, index, value != 0 ? 1 : 0); break;
    default:
        require(isInteger(tensor.type()), "a tensor of {} holds no numbers", tensor.type());
        setRounded(tensor, index, value);
    }
}

std::string elementText(const Tensor& tensor, int64_t index)
{
    if (tensor.payload()) {
        return tensor.payload()->describe();
    }
    switch (tensor.type()) {
    case DataType::String: return printable(tensor.stringAt(index));
    case DataType::Bool: return integerAt(tensor, index) != 0 ? "true" : "false";
    case DataType::UInt64: return std::to_string(tensor.values<uint64_t>()[index]);
    case DataType::Float64: return fmt::format("{}", numberAt(tensor, index));
    case DataType::Complex64: return complexText(tensor.values<Complex64>()[index]);
    case DataType::Complex128: return complexText(tensor.values<Complex128>()[index]);
    case DataType::Resource: return fmt::format("resource {}", loadUnaligned<int32_t>(&tensor.bytes()[index * 4]));
    default: break;
    }
    if (isFloat(tensor.type())) {
        const auto value = static_cast<float>(numberAt(tensor, index));
        return std::isnan(value) ? "nan" : fmt::format("{}", value);
    }
    return isInteger(tensor.type()) ? std::to_string(integerAt(tensor, index)) : "(opaque)";
}

Tensor unpacked(const Tensor& tensor)
{
    if (!isInteger(tensor.type()) || bitsOf(tensor.type()) >= 8) {
        return tensor;
    }
    const DataType type = tensor.type() == DataType::UInt4 ? DataType::UInt8 : DataType::Int8;
    Tensor wide = Tensor::uninitialized(type, tensor.shape());
    const std::span<uint8_t> bytes = wide.mutableBytes();
    for (int64_t i = 0; i < tensor.count(); ++i) {
        bytes[i] = static_cast<uint8_t>(packedAt(tensor, i));
    }
    return wide;
}

Tensor converted(const Tensor& tensor, DataType type)
{
    if (tensor.type() == type) {
        return tensor;
    }
    Tensor result = Tensor::zeros(type, tensor.shape());
    // A double would lose the low bits of large integers, and the imaginary part of complex numbers.
    const bool exact = isInteger(tensor.type()) && isInteger(type) && tensor.type() != DataType::UInt64;
    const auto [min, max] = rangeOf(type);
    for (int64_t i = 0; i < tensor.count(); ++i) {
        if (exact) {
            setInteger(result, i, std::clamp(integerAt(tensor, i), min, max));
        } else if (tensor.type() == DataType::Complex128 && type == DataType::Complex64) {
            result.mutableValues<Complex64>()[i] = Complex64(tensor.values<Complex128>()[i]);
        } else if (tensor.type() == DataType::Complex64 && type == DataType::Complex128) {
            result.mutableValues<Complex128>()[i] = tensor.values<Complex64>()[i];
        } else {
            setNumber(result, i, numberAt(tensor, i));
        }
    }
    return result;
}

} // namespace tensorstep
