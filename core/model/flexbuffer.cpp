// A checked FlexBuffer reader. The library's reader trusts its input, and its verifier misses cases.

#include "core/model/flexbuffer.h"

#include "core/model/flat/table.h"
#include "core/model/options.h"

#include <algorithm>

namespace tensorstep {
namespace {

enum class Type : uint8_t {
    Null = 0,
    Int = 1,
    UInt = 2,
    Float = 3,
    Key = 4,
    String = 5,
    IndirectInt = 6,
    IndirectFloat = 8,
    Map = 9,
    Vector = 10,
    IntVector = 11,
    StringVector = 15,
    IntPair = 16,
    FloatQuad = 24,
    Blob = 25,
    Bool = 26,
    BoolVector = 36,
};

constexpr int kMaxDepth = 16;

struct Value {
    Type type = Type::Null;
    int64_t position = 0;
    /// Of what is stored at `position`: the value itself, or the offset to it.
    int width = 0;
    /// Of what that offset leads to.
    int targetWidth = 0;
};

Type offsetType(Type first, int steps)
{
    return static_cast<Type>(static_cast<int>(first) + steps);
}

int stepsFrom(Type first, Type type)
{
    return static_cast<int>(type) - static_cast<int>(first);
}

bool isVector(Type type)
{
    return (type >= Type::Vector && type <= Type::FloatQuad) || type == Type::BoolVector;
}

class Reader {
public:
    explicit Reader(ByteSpan bytes) : bytes_(bytes), budget_(std::ssize(bytes) * 8 + 4096) {}

    Value root() const
    {
        const int width = checkedWidth(flat::load<uint8_t>(bytes_, bytes_.size() - 1));
        return packed(std::ssize(bytes_) - 2 - width, width, std::ssize(bytes_) - 2);
    }

    /// Of a vector, or the values of a map.
    std::vector<Value> elements(const Value& vector)
    {
        const int64_t start = target(vector);
        const int width = vector.targetWidth;
        const bool isFixed = vector.type >= Type::IntPair && vector.type <= Type::FloatQuad;
        const int64_t count = isFixed ? stepsFrom(Type::IntPair, vector.type) / 3 + 2 : lengthBefore(start, width);
        flat::slice(bytes_, start, count * width);
        const Type type = vector.type == Type::BoolVector ? Type::Bool
                          : isFixed ? offsetType(Type::Int, stepsFrom(Type::IntPair, vector.type) % 3)
                                    : offsetType(Type::Int, stepsFrom(Type::IntVector, vector.type));
        std::vector<Value> values(count);
        for (int64_t i = 0; i < count; ++i) {
            values[i] = vector.type <= Type::Vector ? packed(start + i * width, width, start + count * width + i)
                                                    : Value{type, start + i * width, width, width};
        }
        return values;
    }

    std::string_view text(const Value& value)
    {
        const int64_t start = target(value);
        if (value.type != Type::Key) {
            return asText(flat::slice(bytes_, start, lengthBefore(start, value.targetWidth)));
        }
        const std::string_view rest = asText(bytes_).substr(start);
        return rest.substr(0, charge(rest.find('\0')));
    }

    /// Nested maps and mixed vectors give names such as "outer.inner" and "list[2]".
    void flatten(const std::string& name, const Value& value, int depth, std::vector<Options::Field>& fields)
    {
        require(depth <= kMaxDepth, "nested too deeply");
        charge(name.size() / 8 + 1);
        if (value.type == Type::Map) {
            const std::vector<Value> keys = elements(keysOf(value));
            const std::vector<Value> values = elements(value);
            require(keys.size() == values.size(), "keys and values differ in number");
            for (size_t i = 0; i < keys.size(); ++i) {
                flatten((depth == 0 ? "" : name + ".") + std::string(text(keys[i])), values[i], depth + 1, fields);
            }
        } else if (isVector(value.type)) {
            flattenVector(name, elements(value), depth, fields);
        } else if (value.type == Type::Key || value.type == Type::String || value.type == Type::Blob) {
            fields.push_back({name, std::string(text(value))});
        } else if (value.type == Type::Bool) {
            fields.push_back({name, integer(value) != 0});
        } else if (isReal(value)) {
            fields.push_back({name, real(value)});
        } else if (value.type != Type::Null) {
            require(isInteger(value), "unknown type");
            fields.push_back({name, integer(value)});
        }
    }

private:
    static bool isReal(const Value& value) { return value.type == Type::Float || value.type == Type::IndirectFloat; }
    static bool isIndirect(const Value& value)
    {
        return value.type >= Type::IndirectInt && value.type <= Type::IndirectFloat;
    }
    static bool isInteger(const Value& value)
    {
        return value.type == Type::Int || value.type == Type::UInt || value.type == Type::Bool ||
               (isIndirect(value) && !isReal(value));
    }

    static int checkedWidth(int64_t width)
    {
        require(width == 1 || width == 2 || width == 4 || width == 8, "bad width");
        return static_cast<int>(width);
    }

    void flattenVector(const std::string& name, const std::vector<Value>& values, int depth,
                       std::vector<Options::Field>& fields)
    {
        if (std::ranges::all_of(values, isInteger)) {
            std::vector<int64_t> numbers(values.size());
            std::ranges::transform(values, numbers.begin(), [&](const Value& value) { return integer(value); });
            fields.push_back({name, std::move(numbers)});
        } else if (std::ranges::all_of(values, [](const Value& value) { return isInteger(value) || isReal(value); })) {
            std::vector<double> numbers(values.size());
            std::ranges::transform(values, numbers.begin(), [&](const Value& value) { return real(value); });
            fields.push_back({name, std::move(numbers)});
        } else {
            for (size_t i = 0; i < values.size(); ++i) {
                flatten(fmt::format("{}[{}]", name, i), values[i], depth + 1, fields);
            }
        }
    }

    Value packed(int64_t position, int width, int64_t typePosition) const
    {
        const auto byte = flat::load<uint8_t>(bytes_, typePosition);
        return {static_cast<Type>(byte >> 2), position, width, 1 << (byte & 3)};
    }

    Value keysOf(const Value& map) const
    {
        const int64_t start = target(map);
        const int width = map.targetWidth;
        const int keyWidth = checkedWidth(flat::loadInteger(bytes_, start - 2 * width, width, false));
        return {offsetType(Type::IntVector, stepsFrom(Type::Int, Type::Key)), start - 3 * width, width, keyWidth};
    }

    int64_t target(const Value& value) const
    {
        const int64_t offset = flat::loadInteger(bytes_, value.position, value.width, false);
        require(offset >= 0 && offset <= value.position, "bad offset");
        return value.position - offset;
    }

    int64_t lengthBefore(int64_t start, int width)
    {
        return charge(flat::loadInteger(bytes_, start - width, width, false));
    }

    int64_t integer(const Value& value) const
    {
        const bool isSigned = value.type == Type::Int || value.type == Type::IndirectInt;
        return isIndirect(value) ? flat::loadInteger(bytes_, target(value), value.targetWidth, isSigned)
                                 : flat::loadInteger(bytes_, value.position, value.width, isSigned);
    }

    double real(const Value& value) const
    {
        if (!isReal(value)) {
            return static_cast<double>(integer(value));
        }
        return isIndirect(value) ? flat::loadReal(bytes_, target(value), value.targetWidth)
                                 : flat::loadReal(bytes_, value.position, value.width);
    }

    /// Values may share what they point to, so the work is bounded apart from the offsets.
    int64_t charge(uint64_t amount)
    {
        require(amount <= static_cast<uint64_t>(budget_), "too large");
        budget_ -= static_cast<int64_t>(amount);
        return static_cast<int64_t>(amount);
    }

    ByteSpan bytes_;
    int64_t budget_;
};

} // namespace

std::optional<Options> decodeFlexBufferMap(ByteSpan bytes)
{
    if (bytes.empty()) {
        return std::nullopt;
    }
    try {
        Reader reader(bytes);
        const Value root = reader.root();
        if (root.type != Type::Map) {
            return std::nullopt;
        }
        std::vector<Options::Field> fields;
        reader.flatten({}, root, 0, fields);
        return Options(std::move(fields));
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<std::vector<std::string_view>> decodeFlexBufferStrings(ByteSpan bytes)
{
    try {
        Reader reader(bytes);
        const Value root = reader.root();
        require(root.type == Type::Vector || root.type == Type::StringVector, "not a vector");
        std::vector<std::string_view> strings;
        for (const Value& value : reader.elements(root)) {
            require(value.type == Type::String || value.type == Type::Blob, "not a string");
            strings.push_back(reader.text(value));
        }
        return strings;
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace tensorstep
