#include "ui/panels/values/element_edit.h"

#include "core/base/complex_types.h"
#include "core/base/text.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

double parseNumber(const QString& text)
{
    bool valid = false;
    const double number = text.toDouble(&valid);
    require(valid, "it is not a number");
    return number;
}

/// "1.5", "2i" or "1.5-2i".
Complex128 parseComplex(QString text)
{
    text.remove(' ');
    if (!text.endsWith('i') && !text.endsWith('j')) {
        return parseNumber(text);
    }
    text.chop(1);
    for (qsizetype sign = text.size() - 1; sign > 0; --sign) {
        if ((text[sign] == '+' || text[sign] == '-') && text[sign - 1].toLower() != 'e') {
            return {parseNumber(text.left(sign)), parseNumber(text.mid(sign))};
        }
    }
    return {0, parseNumber(text)};
}

int64_t parseInteger(DataType type, const QString& text)
{
    bool valid = false;
    if (type == DataType::UInt64) {
        const auto bits = static_cast<int64_t>(text.toULongLong(&valid));
        require(valid, "uint64 holds whole numbers from 0 to {}", std::numeric_limits<uint64_t>::max());
        return bits;
    }
    const int64_t number = text.toLongLong(&valid);
    const IntegerRange range = rangeOf(type);
    require(valid && number >= range.min && number <= range.max, "{} holds whole numbers from {} to {}", type,
            range.min, range.max);
    return number;
}

double nearestLevel(const ShownTensor& tensor, int64_t element, double real)
{
    const RealMapping& mapping = tensor.mapping;
    const auto lowest = static_cast<double>(rangeOf(tensor.value.type()).min);
    const auto highest = static_cast<double>(rangeOf(tensor.value.type()).max);
    const double level =
        std::round(real / mapping.scaleAt(element)) + static_cast<double>(mapping.zeroPointAt(element));
    require(level >= lowest && level <= highest, "its quantization reaches from {:g} to {:g}",
            mapping.toReal(lowest, element), mapping.toReal(highest, element));
    return level;
}

Tensor parseScalar(const ShownTensor& tensor, int64_t element, const QString& text, bool real)
{
    const DataType type = tensor.value.type();
    if (type == DataType::String) {
        return Tensor::ofStrings({}, std::vector{text.toStdString()});
    }
    require(isNumeric(type), "a {} cannot be typed in", type);
    if (isComplex(type)) {
        return converted(Tensor::scalar(parseComplex(text)), type);
    }
    Tensor scalar = Tensor::zeros(type, {});
    if (type == DataType::Bool) {
        const qsizetype word = QStringList{"false", "true", "0", "1"}.indexOf(text.trimmed().toLower());
        require(word >= 0, "a bool is true or false");
        setInteger(scalar, 0, word % 2);
    } else if (real && tensor.mapping.isQuantized()) {
        setNumber(scalar, 0, nearestLevel(tensor, element, parseNumber(text)));
    } else if (isInteger(type)) {
        setInteger(scalar, 0, parseInteger(type, text));
    } else {
        const double number = parseNumber(text);
        setNumber(scalar, 0, number);
        require(std::isfinite(numberAt(scalar, 0)) || !std::isfinite(number), "it is too large for {}", type);
    }
    return scalar;
}

ByteSpan bytesAt(const Tensor& tensor, int64_t element)
{
    const int64_t size = bitsOf(tensor.type()) / 8;
    return tensor.bytes().subspan(element * size, size);
}

bool isPacked(DataType type)
{
    return isInteger(type) && bitsOf(type) < 8;
}

} // namespace

QString exactText(const ShownTensor& tensor, int64_t element, bool real)
{
    if (real && tensor.mapping.isQuantized()) {
        const double number = tensor.numbers.at(element);
        // A float tells the levels of a narrow type apart, in fewer digits.
        return QString::fromStdString(bitsOf(tensor.value.type()) <= 16 ? fmt::format("{}", static_cast<float>(number))
                                                                        : fmt::format("{}", number));
    }
    return QString::fromStdString(elementText(tensor.value, element));
}

Tensor parseElement(const ShownTensor& tensor, int64_t element, const QString& text, bool real)
{
    try {
        return parseScalar(tensor, element, text, real);
    } catch (const Error& error) {
        fail("Element {} of {} cannot become {}: {}", Shape(tensor.value.shape().coordinatesOf(element)),
             describe(tensor.id.tensor, tensor.info()), quotedName(text.toStdString()), error.what());
    }
}

bool isSameAt(const Tensor& a, const Tensor& b, int64_t element)
{
    if (a.type() == DataType::String) {
        return a.stringAt(element) == b.stringAt(element);
    }
    return isPacked(a.type()) ? integerAt(a, element) == integerAt(b, element)
                              : std::ranges::equal(bytesAt(a, element), bytesAt(b, element));
}

} // namespace tensorstep::ui
