#include "app/cli/json_stream.h"

#include "app/cli/json_output.h"

#include <cmath>
#include <cstdio>
#include <utility>

namespace tensorstep::app {

void JsonStream::begin(char opener, char closer, bool oneLine)
{
    separate();
    pending_ += opener;
    levels_.push_back({closer, oneLine});
}

void JsonStream::end()
{
    const Level level = levels_.back();
    levels_.pop_back();
    if (!level.empty && !level.oneLine) {
        breakLine();
    }
    pending_ += level.closer;
    if (levels_.empty()) {
        pending_ += '\n';
        flush();
    }
}

void JsonStream::key(std::string_view name)
{
    separate();
    pending_.append("\"").append(name).append("\": ");
    afterKey_ = true;
}

void JsonStream::raw(std::string_view json)
{
    separate();
    pending_ += json;
}

void JsonStream::text(std::string_view untrusted)
{
    raw(Json(untrusted).dump(-1, ' ', true, Json::error_handler_t::replace));
}

void JsonStream::real(float value)
{
    const std::string digits = std::isfinite(value) ? fmt::format("{}", value) : jsonNumber(value).dump();
    // Readers take a number without a point or an exponent for an integer.
    raw(digits.find_first_of(".e\"") == std::string::npos ? digits + ".0" : digits);
}

void JsonStream::separate()
{
    constexpr size_t kFlushBytes = size_t{1} << 16;
    if (pending_.size() >= kFlushBytes) {
        flush();
    }
    if (std::exchange(afterKey_, false) || levels_.empty()) {
        return;
    }
    Level& level = levels_.back();
    if (!std::exchange(level.empty, false)) {
        pending_ += level.oneLine ? ", " : ",";
    }
    if (!level.oneLine) {
        breakLine();
    }
}

void JsonStream::breakLine()
{
    pending_.append("\n").append(2 * levels_.size(), ' ');
}

void JsonStream::flush()
{
    require(std::fwrite(pending_.data(), 1, pending_.size(), stdout) == pending_.size(),
            "standard output cannot be written");
    pending_.clear();
}

} // namespace tensorstep::app
