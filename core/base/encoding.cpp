#include "core/base/encoding.h"

#include "core/base/error.h"

#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <span>

namespace tensorstep {
namespace {

int32_t lengthOf(std::string_view bytes)
{
    require(bytes.size() < size_t{1} << 30, "it has over 1 GiB of text");
    return static_cast<int32_t>(bytes.size());
}

/// Only ICU's Unicode matches count. Its guesses among the other encodings rest on the statistics of prose, and turn
/// a short list of labels or a table of numbers into other characters.
const char* encodingOf(std::string_view bytes)
{
    // What ICU gives UTF-16 for any bytes at all.
    constexpr int kNoEvidence = 10;
    // ICU would take a final "é" in Windows-1252 for UTF-8 that was cut short.
    const std::string ended = std::string(bytes) + "\n\n";
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), ended.data(), lengthOf(ended), &status);
    int32_t count = 0;
    const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
    for (const UCharsetMatch* match : std::span(matches, count)) {
        const char* name = ucsdet_getName(match, &status);
        if ((name == std::string_view("UTF-8") || std::string_view(name).starts_with("UTF-16")) &&
            ucsdet_getConfidence(match, &status) > kNoEvidence) {
            return name;
        }
    }
    return "windows-1252";
}

} // namespace

std::string toUtf8(std::string_view bytes, const char* encoding)
{
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length follows
    const icu::UnicodeString text(bytes.data(), lengthOf(bytes), encoding);
    require(text.isBogus() == 0, "its text cannot be read as {}", encoding);
    std::string utf8;
    text.toUTF8String(utf8);
    return utf8;
}

std::string toUtf8(std::string_view bytes)
{
    return toUtf8(bytes, encodingOf(bytes));
}

} // namespace tensorstep
