#include "core/model/containers/text_conversion.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/model/flat/verify.h"

#include <algorithm>

namespace tensorstep {
namespace {

/// Less than this can pass for text by chance.
constexpr int64_t kFewestTellingBytes = 200;

int64_t occurrencesOf(std::string_view part, std::string_view bytes)
{
    int64_t count = 0;
    for (size_t at = 0; (at = bytes.find(part, at)) != std::string_view::npos; at += part.size()) {
        ++count;
    }
    return count;
}

/// How often chance would put LF after CR. Zeros are left out, because they fill the indices and offsets.
double expectedLineEnds(std::string_view bytes)
{
    double pairs = 1;
    double fromReturn = 0;
    double toFeed = 0;
    for (size_t at = 1; at < bytes.size(); ++at) {
        if (bytes[at - 1] != 0 && bytes[at] != 0) {
            ++pairs;
            fromReturn += bytes[at - 1] == '\r' ? 1 : 0;
            toFeed += bytes[at] == '\n' ? 1 : 0;
        }
    }
    return fromReturn * toFeed / pairs;
}

std::string_view changeOfEncoding(std::string_view bytes)
{
    constexpr int64_t kFewestHighBytes = 6;
    constexpr size_t kLongestCharacter = 4;
    const int64_t high = std::ranges::count_if(bytes, [](uint8_t byte) { return byte > 127; });
    const int64_t filled = std::ssize(bytes) - std::ranges::count(bytes, '\0');
    if (filled >= kFewestTellingBytes && filled == std::ssize(bytes)) {
        return "its zero bytes were replaced";
    }
    if (filled >= kFewestTellingBytes && high == 0) {
        return "its bytes above 127 were lost";
    }
    // The sample may end inside a character.
    if (high >= kFewestHighBytes &&
        toUtf8(bytes, "UTF-8").starts_with(bytes.substr(0, bytes.size() - kLongestCharacter))) {
        return occurrencesOf("\ufffd", bytes) > 0 ? "bytes that are not UTF-8 were replaced by U+FFFD"
                                                  : "it was encoded as UTF-8";
    }
    return {};
}

/// Rather than sound, or only cut short.
bool hasBrokenTables(ByteSpan file)
{
    try {
        flat::verifiedRoot(file, flat::modelType());
        return false;
    } catch (const flat::PastTheEnd&) {
        return false;
    } catch (const Error&) {
        return true;
    }
}

std::string_view changeOfLineEnds(std::string_view bytes, ByteSpan file)
{
    constexpr double kTellingAbsence = 12;
    constexpr int64_t kManyOfOneByte = 64;
    const int64_t feeds = std::ranges::count(bytes, '\n');
    const int64_t returns = std::ranges::count(bytes, '\r');
    const int64_t both = occurrencesOf("\r\n", bytes);
    if (feeds > 0 && both == feeds) {
        return "its line ends were changed to CR LF";
    }
    const bool lacksOne = std::min(feeds, returns) == 0 && feeds + returns >= kManyOfOneByte;
    // A model's length is a multiple of four.
    const bool hasLostBytes = feeds > 0 && file.size() % 4 != 0;
    const bool isTelling = lacksOne || (both == 0 && (hasLostBytes || expectedLineEnds(bytes) >= kTellingAbsence));
    return isTelling && hasBrokenTables(file)
               ? "its tables are out of place and it has no CR LF pair, so its line ends were probably changed"
               : "";
}

} // namespace

std::optional<std::string> explainTextConversion(ByteSpan file)
{
    using namespace std::string_view_literals;
    constexpr size_t kSampleBytes = size_t{16} << 20;
    // The four bytes before the identifier may have grown, and a byte-order mark may precede them.
    constexpr size_t kLongestHead = 24;
    const std::string_view bytes = asText(file).substr(0, kSampleBytes);
    const auto headHas = [&](std::string_view mark) { return occurrencesOf(mark, bytes.substr(0, kLongestHead)) > 0; };
    std::string_view change;
    if (headHas("T\0F\0L\0003"sv)) {
        change = "it was encoded as UTF-16, as by PowerShell's >";
    } else if (headHas("TFL3")) {
        change = changeOfEncoding(bytes);
        change = change.empty() ? changeOfLineEnds(bytes, file) : change;
    }
    if (change.empty()) {
        return std::nullopt;
    }
    return fmt::format("it was damaged by a text conversion, as by Git, FTP or an editor: {}. Copy the original again "
                       "as binary; in Git, add '*.tflite binary' to .gitattributes",
                       change);
}

} // namespace tensorstep
