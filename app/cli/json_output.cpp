#include "app/cli/json_output.h"

#include "core/base/complex_types.h"
#include "core/runtime/elements.h"

#include <charconv>
#include <cmath>

namespace tensorstep::app {
namespace {

template <class T>
Json jsonComplex(std::complex<T> value)
{
    return Json::array({jsonNumber(value.real()), jsonNumber(value.imag())});
}

} // namespace

Json jsonNumber(double value)
{
    if (std::isnan(value)) {
        return "nan";
    }
    if (std::isinf(value)) {
        return value > 0 ? "inf" : "-inf";
    }
    return value;
}

Json jsonNumber(float value)
{
    const std::string shortest = fmt::format("{}", value);
    double widened = value;
    std::from_chars(shortest.data(), shortest.data() + shortest.size(), widened);
    return jsonNumber(widened);
}

Json jsonElement(const Tensor& tensor, int64_t index)
{
    switch (tensor.type()) {
    case DataType::Bool: return integerAt(tensor, index) != 0;
    case DataType::UInt64: return tensor.values<uint64_t>()[index];
    case DataType::Float64: return jsonNumber(numberAt(tensor, index));
    case DataType::Complex64: return jsonComplex(tensor.values<Complex64>()[index]);
    case DataType::Complex128: return jsonComplex(tensor.values<Complex128>()[index]);
    case DataType::String: return tensor.stringAt(index);
    default: break;
    }
    if (isInteger(tensor.type())) {
        return integerAt(tensor, index);
    }
    return isFloat(tensor.type()) ? jsonNumber(static_cast<float>(numberAt(tensor, index)))
                                  : Json(elementText(tensor, index));
}

void printJson(const Json& document)
{
    fmt::print("{}\n", document.dump(2, ' ', true, Json::error_handler_t::replace));
}

} // namespace tensorstep::app
