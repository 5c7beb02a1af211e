#include "core/io/npy.h"

#include "core/base/encoding.h"
#include "core/base/limits.h"
#include "core/io/data_file.h"
#include "core/platform/atomic_file.h"
#include "core/runtime/elements.h"

#include <array>
#include <charconv>

namespace tensorstep {
namespace {

struct TypeCode {
    std::string_view code;
    DataType type;
};

constexpr std::array<TypeCode, 14> kTypeCodes{{{"f2", DataType::Float16},
                                               {"f4", DataType::Float32},
                                               {"f8", DataType::Float64},
                                               {"i1", DataType::Int8},
                                               {"i2", DataType::Int16},
                                               {"i4", DataType::Int32},
                                               {"i8", DataType::Int64},
                                               {"u1", DataType::UInt8},
                                               {"u2", DataType::UInt16},
                                               {"u4", DataType::UInt32},
                                               {"u8", DataType::UInt64},
                                               {"b1", DataType::Bool},
                                               {"c8", DataType::Complex64},
                                               {"c16", DataType::Complex128}}};

struct Header {
    DataType type = DataType::String;
    bool unicode = false;
    bool bigEndian = false;
    bool fortranOrder = false;
    int64_t itemBytes = 0;
    Shape shape;
};

/// What follows `key` in the header, which is a Python dictionary.
std::string_view valueOf(std::string_view dictionary, std::string_view key)
{
    const size_t colon = dictionary.find(':', dictionary.find(key));
    const size_t start = dictionary.find_first_not_of(": ", colon);
    require(start != std::string_view::npos, "the NumPy header has no '{}'", key);
    return dictionary.substr(start);
}

Shape parseShape(std::string_view text)
{
    const size_t close = text.find(')');
    require(text.starts_with('(') && close != std::string_view::npos, "the NumPy header has a damaged shape");
    Shape shape;
    // Python 2 wrote an L after each extent.
    for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < close;) {
        int64_t extent = 0;
        const auto [end, error] = std::from_chars(text.begin() + at, text.begin() + close, extent);
        require(error == std::errc() && extent >= 0, "the NumPy header has a damaged shape");
        require(shape.rank() < limits::kRank, "the array's rank is over the limit of {}", limits::kRank);
        shape.push_back(extent);
        at = end - text.begin();
    }
    return shape;
}

void parseType(std::string_view text, Header& header)
{
    require(!text.starts_with('['), "the array has named fields; save one field at a time");
    const std::string_view whole = text.substr(1, text.find(text.front(), 1) - 1);
    const std::string_view code = whole.substr(std::min(whole.find_first_not_of("<>|="), whole.size()));
    header.bigEndian = whole.starts_with('>');
    require(!code.starts_with('O'), "the array holds pickled Python objects, which are never loaded; "
                                    "save an array of numbers or strings instead");
    if (code.starts_with('S') || code.starts_with('U')) {
        int32_t length = 0;
        const auto [end, error] = std::from_chars(code.begin() + 1, code.end(), length);
        require(error == std::errc() && length >= 0, "the NumPy type {} has no length", quotedName(whole));
        header.unicode = code.starts_with('U');
        header.itemBytes = int64_t{length} * (header.unicode ? 4 : 1);
        return;
    }
    const auto* known = std::ranges::find(kTypeCodes, code, &TypeCode::code);
    require(known != kTypeCodes.end(), "no tensor has the NumPy type {}", quotedName(whole));
    header.type = known->type;
    header.itemBytes = bitsOf(known->type) / 8;
}

/// Leaves the array's data in `bytes`.
Header takeHeader(ByteSpan& bytes)
{
    require(asText(bytes).starts_with(kNpyMagic), "this is not a NumPy array");
    require(bytes.size() >= 12, "the NumPy header is cut short");
    const int version = bytes[6];
    require(version >= 1 && version <= 3, "NumPy format version {} is unknown", version);
    const size_t start = version == 1 ? 10 : 12;
    const size_t length = version == 1 ? loadUnaligned<uint16_t>(&bytes[8]) : loadUnaligned<uint32_t>(&bytes[8]);
    require(length <= bytes.size() - start, "the NumPy header is cut short");
    const std::string_view dictionary = asText(bytes.subspan(start, length));
    bytes = bytes.subspan(start + length);

    Header header;
    parseType(valueOf(dictionary, "descr"), header);
    header.fortranOrder = valueOf(dictionary, "fortran_order").starts_with("True");
    header.shape = parseShape(valueOf(dictionary, "shape"));
    return header;
}

std::vector<uint8_t> inRowMajorOrder(ByteSpan data, const Header& header)
{
    std::vector<uint8_t> ordered(data.size());
    const std::vector<int64_t> strides = header.shape.strides();
    std::vector<int64_t> position(header.shape.size());
    int64_t target = 0;
    for (int64_t from = 0; from < std::ssize(data); from += header.itemBytes) {
        copyBytes(&ordered[target * header.itemBytes], &data[from], header.itemBytes);
        for (int axis = 0; axis < header.shape.rank(); ++axis) {
            target += strides[axis];
            if (++position[axis] < header.shape[axis]) {
                break;
            }
            target -= strides[axis] * position[axis];
            position[axis] = 0;
        }
    }
    return ordered;
}

void swapByteOrder(std::vector<uint8_t>& data, const Header& header)
{
    int64_t word = header.itemBytes / (isComplex(header.type) ? 2 : 1);
    if (header.type == DataType::String) {
        word = header.unicode ? 4 : 1;
    }
    for (auto first = data.begin(); first != data.end(); first += word) {
        std::reverse(first, first + word);
    }
}

Tensor stringsFrom(ByteSpan data, const Header& header)
{
    // Empty strings take no room in the file, so its size does not bound their number.
    constexpr int64_t kMostStrings = int64_t{1} << 24;
    const int64_t count = header.shape.count();
    require(count <= kMostStrings, "{} strings are over the limit of {}", count, formatCount(kMostStrings));
    std::vector<std::string> strings(count);
    for (int64_t i = 0; i < count; ++i) {
        const std::string_view item = asText(data.subspan(i * header.itemBytes, header.itemBytes));
        strings[i] = header.unicode ? toUtf8(item, "UTF-32LE") : item;
        strings[i].erase(strings[i].find_last_not_of('\0') + 1);
    }
    return Tensor::ofStrings(header.shape, strings);
}

/// One row of bytes for each string.
Tensor paddedStrings(const Tensor& tensor)
{
    const std::vector<std::string_view> strings = tensor.strings();
    int64_t width = 1;
    for (const std::string_view text : strings) {
        width = std::max<int64_t>(width, std::ssize(text));
    }
    Tensor rows = Tensor::zeros(DataType::UInt8, {tensor.count(), width});
    for (int64_t i = 0; i < tensor.count(); ++i) {
        copyBytes(&rows.mutableBytes()[i * width], strings[i].data(), std::ssize(strings[i]));
    }
    return rows;
}

std::string headerFor(std::string_view description, const Shape& shape)
{
    constexpr size_t kPrefixBytes = 10;
    constexpr size_t kAlignment = 64;
    std::string extents;
    for (const int64_t extent : shape) {
        extents += std::to_string(extent) + ",";
    }
    std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", description, extents);
    text.append(kAlignment - 1 - (kPrefixBytes + text.size()) % kAlignment, ' ').push_back('\n');
    const std::array versionAndLength{'\1', '\0', static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
    return std::string(kNpyMagic).append(versionAndLength.data(), versionAndLength.size()).append(text);
}

} // namespace

Tensor parseNpy(ByteSpan bytes)
{
    const Header header = takeHeader(bytes);
    const int64_t needed = checkedProduct(header.shape.count(), header.itemBytes);
    require(needed <= std::ssize(bytes), "the array is cut short: shape {} needs {} bytes, but there are {}",
            header.shape, needed, bytes.size());
    ByteSpan data = bytes.first(needed);
    std::vector<uint8_t> rearranged;
    if (needed > 0 && (header.fortranOrder || header.bigEndian)) {
        rearranged = header.fortranOrder ? inRowMajorOrder(data, header) : std::vector(data.begin(), data.end());
        if (header.bigEndian) {
            swapByteOrder(rearranged, header);
        }
        data = rearranged;
    }
    return header.type == DataType::String ? stringsFrom(data, header)
                                           : Tensor::copyOf(header.type, header.shape, data);
}

Tensor readNpy(const Path& path)
{
    return naming(path, [&] { return parseNpy(asBytes(readDataFile(path))); });
}

bool hasNumpyForm(DataType type)
{
    return isNumeric(type) || type == DataType::String;
}

DataType numpyTypeOf(DataType type)
{
    switch (type) {
    case DataType::Int4:
    case DataType::Int2: return DataType::Int8;
    case DataType::UInt4: return DataType::UInt8;
    case DataType::BFloat16:
    case DataType::Float8E4M3:
    case DataType::Float8E5M2: return DataType::Float32;
    default: return type;
    }
}

NpyEncoding encodeNpy(const Tensor& tensor)
{
    require(hasNumpyForm(tensor.type()), "NumPy has no type for a tensor of {}", tensor.type());
    if (tensor.type() == DataType::String) {
        const Tensor rows = paddedStrings(tensor);
        return {headerFor(fmt::format("|S{}", rows.shape()[1]), tensor.shape()), rows};
    }
    const Tensor wide = converted(unpacked(tensor), numpyTypeOf(tensor.type()));
    const std::string_view code = std::ranges::find(kTypeCodes, wide.type(), &TypeCode::type)->code;
    return {headerFor(fmt::format("{}{}", bitsOf(wide.type()) == 8 ? '|' : '<', code), tensor.shape()), wide};
}

void writeNpy(const Path& path, const Tensor& tensor)
{
    const NpyEncoding encoding = naming(path, [&] { return encodeNpy(tensor); });
    AtomicFile file(path);
    file.write(encoding.header);
    file.write(encoding.data.bytes());
    file.commit();
}

} // namespace tensorstep
