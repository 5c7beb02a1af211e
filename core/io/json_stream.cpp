#include "core/io/json_stream.h"

#include "core/base/error.h"
#include "core/platform/atomic_file.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace tensorstep {

void JsonStream::begin(char opener, char closer, bool oneLine)
{
    separate();
    pending_ += opener;
    levels_.push_back({closer, oneLine || (!levels_.empty() && levels_.back().oneLine)});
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
    raw(nlohmann::json(untrusted).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

void JsonStream::real(float value)
{
    if (!std::isfinite(value)) {
        number(value);
        return;
    }
    const std::string digits = fmt::format("{}", value);
    raw(digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits);
}

void JsonStream::number(double value)
{
    if (std::isfinite(value)) {
        raw(fmt::format("{}", value));
    } else {
        text(std::isnan(value) ? "nan" : fmt::format("{}", value));
    }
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
    if (file_ != nullptr) {
        file_->write(pending_);
    } else {
        fmt::print("{}", pending_);
    }
    pending_.clear();
}

} // namespace tensorstep
