#pragma once

#include "core/runtime/tensor.h"

#include <string>
#include <vector>

namespace tensorstep {

enum class CountOf : uint8_t { FixedTensor, ResizableTensor, EachRow };

/// The numbers in decoded text, as people type or paste them and spreadsheets save them: any common separator, decimal
/// commas, quotes, brackets, a title or header, blank lines. The result is [rows, columns], or flat when rows differ in
/// length; int64 when every number is written as an integer, else float64. Where the text has two readings, the one
/// with `count` numbers wins; when neither has, it fails, naming the line and the value. For a fixed tensor, a first
/// row or column that only counts up is dropped where that leaves the expected count.
Tensor parseNumberTable(std::string_view text, int64_t count, CountOf counted, std::vector<std::string>& notices);

/// A table of [rows, columns] without its first column if that only rises, as times do; otherwise the same table.
Tensor withoutRisingTimes(const Tensor& table, std::vector<std::string>& notices);

/// The cells of one line, trimmed, without their double quotes.
std::vector<std::string> splitCells(std::string_view line, char separator);

} // namespace tensorstep
