#include "core/model/containers/recognize.h"

#include "core/base/parsing.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/flat/table.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <filesystem>

namespace tensorstep {
namespace {

using namespace std::string_view_literals;

constexpr size_t kHeadBytes = 1024;
constexpr std::string_view kConvert = "not a TFLite model; convert it first";
constexpr std::string_view kUnpack = "not a TFLite model; unpack it first";

struct Magic {
    size_t offset;
    std::string_view bytes;
    std::string_view kind;
    std::string_view advice = "not a TFLite model";
};

constexpr auto kMagics = std::to_array<Magic>({
    {0, "\x89HDF\r\n", "a Keras (HDF5) file", kConvert},
    {0, "\x08\x01\x12", "a TensorFlow SavedModel", kConvert},
    {0, "GGUF", "a GGUF model", kConvert},
    {4, "ORTM", "an ONNX Runtime model", kConvert},
    {4, "ET12", "an ExecuTorch program", kConvert},
    {4, "CIR0", "a Circle model", kConvert},
    {6, "\0\0{\""sv, "a safetensors file", kConvert},
    {0, "\x80\x02\x8a\x0a", "a PyTorch checkpoint", kConvert},
    {4, "M001", "a model's metadata on its own"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xff\xd8\xff", "a JPEG image"},
    {0, "GIF8", "a GIF image"},
    {0, "BM", "a BMP image"},
    {8, "WEBP", "a WebP image"},
    {8, "WAVE", "a WAV sound"},
    {0, "%PDF", "a PDF document"},
    {0, "\177ELF", "a program or a library"},
    {0, "\3757zXZ", "an xz archive", kUnpack},
    {0, "BZh", "a bzip2 archive", kUnpack},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard archive", kUnpack},
    {0, "7z\xbc\xaf", "a 7-Zip archive", kUnpack},
    {0, "Rar!", "a RAR archive", kUnpack},
});

std::string_view headOf(ByteSpan bytes)
{
    return asText(bytes).substr(0, kHeadBytes);
}

bool hasAt(ByteSpan bytes, size_t offset, std::string_view expected)
{
    return bytes.size() >= offset && asText(bytes).substr(offset).starts_with(expected);
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

/// A protocol buffer whose first field is a small IR version, followed by another field of ModelProto.
bool looksLikeOnnx(ByteSpan bytes)
{
    return bytes.size() > 3 && bytes[0] == 0x08 && bytes[1] >= 2 && bytes[1] <= 32 &&
           contains("\x12\x1a\x22\x28\x32\x3a\x42", asText(bytes.subspan(2, 1)));
}

/// A first node, whose own first field is its name.
bool looksLikeGraphDef(ByteSpan bytes)
{
    return bytes.size() > 4 && bytes[0] == 0x0a && bytes[bytes[1] < 0x80 ? 2 : 3] == 0x0a &&
           (contains(headOf(bytes), "Placeholder") || contains(headOf(bytes), "dtype"));
}

std::string explainLfsPointer(std::string_view text)
{
    int64_t size = 0;
    if (const size_t at = text.find("\nsize "); at != std::string_view::npos) {
        std::from_chars(text.data() + at + 6, text.data() + text.size(), size);
    }
    return fmt::format("it is a Git LFS pointer, not the model{} itself; run 'git lfs pull'",
                       size > 0 ? " of " + formatBytes(size) : "");
}

std::string explainText(std::string_view head)
{
    const std::string lower = lowerCase(head);
    if (contains(lower, "version https://git-lfs")) {
        return explainLfsPointer(lower);
    }
    if (contains(lower, "<!doctype html") || contains(lower, "<html")) {
        return "it is an HTML page, not a TFLite model; download the raw file instead of the page that shows it";
    }
    const size_t first = lower.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    const char opening = first != std::string::npos ? lower[first] : ' ';
    if (opening == '{' || opening == '<') {
        return fmt::format("it is {} text, not a TFLite model", opening == '{' ? "JSON" : "XML");
    }
    return "it is text, not a TFLite model, and holds no C array with one";
}

} // namespace

bool hasModelIdentifier(ByteSpan bytes)
{
    return hasAt(bytes, 4, "TFL3");
}

bool looksLikeModel(ByteSpan bytes)
{
    if (hasModelIdentifier(bytes)) {
        return true;
    }
    try {
        const flat::Table root = flat::Table::root(bytes, flat::modelType());
        return root.integer("version") == 3 && root.targetOf(root.type().field("subgraphs").slot) != 0;
    } catch (const Error&) {
        return false;
    }
}

bool looksLikeText(ByteSpan bytes)
{
    return std::ranges::all_of(headOf(bytes), [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; });
}

bool startsLikeZip(ByteSpan bytes)
{
    return contains(asText(bytes).substr(0, 8), "PK\x03\x04");
}

std::string explainWrongFile(ByteSpan bytes)
{
    if (bytes.empty()) {
        return "the file is empty";
    }
    for (const Magic& magic : kMagics) {
        if (hasAt(bytes, magic.offset, magic.bytes)) {
            return fmt::format("it is {}, {}", magic.kind, magic.advice);
        }
    }
    if (looksLikeOnnx(bytes) || looksLikeGraphDef(bytes)) {
        return fmt::format("it is {}, {}", looksLikeOnnx(bytes) ? "an ONNX model" : "a TensorFlow GraphDef", kConvert);
    }
    if (looksLikeText(bytes)) {
        return explainText(headOf(bytes));
    }
    if (bytes.size() < 8) {
        return fmt::format("it is truncated: a model cannot be only {}", countOf(std::ssize(bytes), "byte"));
    }
    if (headOf(bytes).find_first_not_of('\0') == std::string_view::npos) {
        return "it is not a TFLite model: it starts with only zeros, as after an unfinished download";
    }
    return "it is not a TFLite model: it lacks the identifier TFL3, and may be encrypted or of another format";
}

std::string explainDirectory(const Path& path)
{
    std::error_code ignored;
    return std::filesystem::exists(path / "saved_model.pb", ignored)
               ? fmt::format("it is a TensorFlow SavedModel directory, {}", kConvert)
               : "it is a directory, not a model file";
}

std::string explainTruncation(int64_t size, int64_t neededSize)
{
    return fmt::format("it is truncated, as after an unfinished download, or damaged: it has {} bytes, and at least {} "
                       "bytes are missing",
                       size, neededSize - size);
}

} // namespace tensorstep
