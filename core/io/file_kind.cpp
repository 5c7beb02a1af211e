#include "core/io/file_kind.h"

#include "core/base/path.h"
#include "core/io/data_file.h"
#include "core/io/npy.h"
#include "core/io/text_encoding.h"
#include "core/platform/standard_streams.h"

#include <filesystem>

namespace tensorstep {
namespace {

using namespace std::string_view_literals;
using Words = std::initializer_list<std::string_view>;

bool looksLikeText(std::string_view head)
{
    const auto isControl = [](uint8_t byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
    const std::string text = decodeText(head);
    // Any bytes decode as UTF-16, so the digits have to be there too.
    const auto digits = std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
    return std::ranges::none_of(text, isControl) && digits > 0 && digits * 8 >= std::ssize(text);
}

} // namespace

FileKind fileKindOf(const Path& path)
{
    std::error_code ignored;
    require(!std::filesystem::is_other(rereadable(path), ignored), "this is a device, not a file");
    const std::string head = readDataFileHead(path, 4096);
    const std::string extension = lowerCase(path.extension().string());
    const auto startsWith = [&](Words magics) {
        return std::ranges::any_of(magics, [&](std::string_view magic) { return head.starts_with(magic); });
    };
    const auto isNamed = [&](Words extensions) { return std::ranges::count(extensions, extension) > 0; };
    const std::string form = head.size() >= 12 && startsWith({"RIFF", "RIFX", "RF64"}) ? head.substr(8, 4) : "";

    require(!isNamed({".xlsx", ".xls", ".ods"}), "this is a spreadsheet; save it as CSV");
    if (startsWith({kNpyMagic})) {
        return FileKind::Npy;
    }
    if (startsWith({"PK\3\4", "PK\5\6"})) {
        return FileKind::Npz;
    }
    if (form == "WAVE" || startsWith({"fLaC", "OggS"})) {
        return FileKind::Sound;
    }
    if (form == "WEBP" || startsWith({"\x89PNG", "GIF87a", "GIF89a"})) {
        return FileKind::Image;
    }
    if (isNamed({".bin", ".raw"})) {
        return FileKind::Raw;
    }
    require(!isNamed({".npy", ".npz", ".pkl", ".pickle"}) || !startsWith({"\x80"}),
            "this is a Python pickle, which is never loaded; save the array with numpy.save");
    const bool isBitmap = head.size() > 10 && startsWith({"BM"}) && head.substr(6, 4) == "\0\0\0\0"sv;
    if (isBitmap || startsWith({"\xff\xd8\xff", "II*\0"sv, "MM\0*"sv, "P5\n", "P6\n"}) ||
        isNamed({".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".pgm", ".pbm", ".tif", ".tiff", ".webp", ".heic"})) {
        return FileKind::Image;
    }
    if (isNamed({".wav", ".aiff", ".mp3"})) {
        return FileKind::Sound;
    }
    if (isNamed({".npy", ".npz"})) {
        return extension == ".npy" ? FileKind::Npy : FileKind::Npz;
    }
    return isNamed({".csv", ".tsv", ".txt"}) || looksLikeText(head) ? FileKind::Text : FileKind::Raw;
}

} // namespace tensorstep
