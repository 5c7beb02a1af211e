#include "core/io/stream.h"

#include "core/io/audio_input.h"
#include "core/io/data_file.h"
#include "core/io/file_kind.h"
#include "core/io/number_table.h"

#include <filesystem>

namespace tensorstep {
namespace {

Shape longAxesOf(Shape shape)
{
    std::erase(shape, 1);
    return shape;
}

int64_t likelyColumnsOf(const Shape& frame)
{
    const Shape axes = longAxesOf(frame);
    return axes.count(axes.rank() > 1 ? 1 : 0, axes.rank());
}

/// Element `from(i)` of `source` becomes element i.
template <class From>
Tensor gathered(const Tensor& source, Shape shape, From from)
{
    Tensor result = Tensor::uninitialized(source.type(), std::move(shape));
    const int64_t size = byteSizeOf(source.type(), 1);
    for (int64_t i = 0; i < result.count(); ++i) {
        copyBytes(&result.mutableBytes()[i * size], &source.bytes()[from(i) * size], size);
    }
    return result;
}

} // namespace

Stream::Stream(ModelPtr model, TensorId id, InputSource source, ImageDecoder decoder)
    : model_(std::move(model)),
      id_(id),
      source_(std::move(source)),
      decoder_(std::move(decoder)),
      shape_(source_.shape.value_or(model_->at(id).shape))
{
    naming(subject(), [this] { read(); });
}

Stream::Stream(ModelPtr model, TensorId id, InputSource source, const Tensor& array)
    : model_(std::move(model)),
      id_(id),
      source_(std::move(source)),
      shape_(source_.shape.value_or(model_->at(id).shape))
{
    naming(subject(), [&] { takeArray(array); });
}

std::string Stream::subject() const
{
    return fmt::format("{}: {}{}", describe(id_.tensor, model_->at(id_)), source_.path,
                       source_.frontEnd.empty() ? "" : " through " + source_.frontEnd.string());
}

void Stream::read()
{
    require(!source_.path.empty(), "no file is chosen");
    if (std::error_code ignored; std::filesystem::is_directory(source_.path, ignored)) {
        files_ = listDataFiles(source_.path);
        hop_ = std::max<int64_t>(source_.hop, 1);
        frames_ = (std::ssize(files_) - 1) / hop_ + 1;
        return;
    }
    require(shape_.count() > 0, "its shape {} holds nothing; give it the shape of one frame", shape_);
    switch (fileKindOf(source_.path)) {
    case FileKind::Npy:
    case FileKind::Npz: takeArray(readArray(*model_, id_, source_)); break;
    case FileKind::Sound:
        isSound_ = true;
        cutRows(soundSamples(*model_, id_, shape_, source_, notices_), "sample");
        break;
    case FileKind::Text:
        takeTable(parseNumberTable(readNumberText(source_.path), likelyColumnsOf(shape_), CountOf::EachRow, notices_));
        break;
    case FileKind::Image: fail("one picture is no stream; give a folder of them");
    case FileKind::Raw:
        const std::string bytes = readDataFile(source_.path);
        const DataType type = model_->at(id_).type;
        const int64_t frameBytes = byteSizeOf(type, shape_.count());
        require(bitsOf(type) >= 8 && std::ssize(bytes) % frameBytes == 0,
                "taken as raw bytes, it has {}, which is no multiple of the {} of {} {}",
                formatCount(std::ssize(bytes)), formatCount(frameBytes), type, shape_);
        takeArray(Tensor::copyOf(type, {std::ssize(bytes) / frameBytes, shape_.count()}, asBytes(bytes)));
    }
}

void Stream::takeTable(const Tensor& table)
{
    meaning_ = source_.storedNumbers ? Meaning::Stored : Meaning::Real;
    require(table.rank() == 2, "its rows differ in length, so they cannot be cut into frames");
    const int64_t rows = table.shape()[0];
    const int64_t columns = table.shape()[1];
    // A flat input takes any number of columns that divides it, so there a rising first one is taken for the time.
    const bool exact = columns == shape_.count() || (fitsAsRows(columns) && longAxesOf(shape_).rank() > 1);
    if (const Tensor rest = !exact && fitsAsRows(columns - 1) ? withoutRisingTimes(table, notices_) : table;
        !rest.isSameAs(table)) {
        cutRows(rest, "row");
        return;
    }
    const bool oneLine = rows == 1 && columns > shape_.count() && fitsAsRows(1);
    require(oneLine || fitsAsRows(columns), "its rows have {}, which do not make frames of {}",
            countOf(columns, "column"), shape_);
    cutRows(oneLine ? table.reshaped({columns, 1}) : table, "row");
}

void Stream::takeArray(const Tensor& array)
{
    require(array.rank() > 0 && array.count() > 0 && isNumeric(array.type()),
            "an array of {} {} has no frames of numbers", array.type(), array.shape());
    meaning_ = isFloat(array.type()) ? Meaning::Real : Meaning::Stored;
    const Shape each(array.shape().begin() + 1, array.shape().end());
    const Tensor rows = array.reshaped({array.shape()[0], each.count()});
    const Shape& signature = model_->at(id_).shapeSignature;
    const auto allows = [](int64_t declared, int64_t extent) { return declared < 0 || declared == extent; };
    const bool flat = longAxesOf(each).rank() <= 1 || longAxesOf(shape_).rank() <= 1;
    if (!source_.shape && !signature.empty() && std::ranges::equal(signature, each, allows)) {
        shape_ = each;
    } else if (each.count() != shape_.count() || (!flat && longAxesOf(each) != longAxesOf(shape_))) {
        require(each.count() < shape_.count() && fitsAsRows(each.count()),
                "the array {} has frames of {}, but the input takes {}", array.shape(), each, shape_);
    }
    cutRows(rows, each.count() == shape_.count() ? "frame" : "row");
}

/// Whether whole rows make a frame, with time as the input's first long axis, or as the last of two.
bool Stream::fitsAsRows(int64_t columns) const
{
    const Shape axes = longAxesOf(shape_);
    if (columns <= 0 || shape_.count() % columns != 0) {
        return false;
    }
    return columns == shape_.count() || axes.rank() <= 1 || axes.count(1, axes.rank()) == columns ||
           (axes.rank() == 2 && axes[0] == columns);
}

void Stream::cutRows(const Tensor& rows, std::string_view rowName)
{
    rows_ = rows;
    const int64_t columns = rows.shape()[1];
    const Shape axes = longAxesOf(shape_);
    transposes_ = axes.rank() == 2 && axes[0] == columns && axes[1] != columns;
    if (transposes_) {
        notices_.push_back(fmt::format("its {} become the first axis of {}", countOf(columns, "column"), shape_));
    }
    frameRows_ = shape_.count() / columns;
    hop_ = source_.hop > 0 ? source_.hop : frameRows_;
    countFrames(rowName);
}

void Stream::countFrames(std::string_view rowName)
{
    const int64_t rows = rows_.shape()[0];
    require(rows >= frameRows_, "it has {}, but one frame of {} takes {}{}", countOf(rows, rowName), shape_,
            formatCount(frameRows_), source_.frontEnd.empty() ? "" : "; a shorter hop for the front end gives more");
    frames_ = (rows - frameRows_) / hop_ + 1;
    std::string notice = "streamed as " + countOf(frames_, "frame");
    if (frameRows_ > 1 || hop_ > 1) {
        notice += fmt::format(" of {}, {} apart", countOf(frameRows_, rowName), formatCount(hop_));
    }
    if (const int64_t left = (rows - frameRows_) % hop_; left > 0) {
        notice += fmt::format(", leaving out {} at the end", countOf(left, rowName));
    }
    notices_.push_back(std::move(notice));
    // Whatever is wrong with the type shows now, not in the middle of a run.
    frame(0);
}

PreparedInput Stream::frame(int64_t index) const
{
    if (!files_.empty()) {
        InputSource file = source_;
        file.kind = InputSource::Kind::File;
        file.path = files_[index * hop_];
        return prepareInput(*model_, id_, file, 0, decoder_);
    }
    const int64_t columns = rows_.shape()[1];
    const int64_t first = index * hop_ * columns;
    const Tensor window =
        transposes_
            ? gathered(rows_, shape_, [&](int64_t i) { return first + i % frameRows_ * columns + i / frameRows_; })
            : Tensor::copyOf(rows_.type(), shape_, rows_.bytes().subspan(byteSizeOf(rows_.type(), first)));
    try {
        return isSound_ ? roundToType(*model_, id_, window) : fitType(*model_, id_, window, meaning_);
    } catch (const Error& error) {
        fail("{}: frame {}: {}", subject(), index, error.what());
    }
}

} // namespace tensorstep
