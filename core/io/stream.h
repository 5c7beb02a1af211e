#pragma once

#include "core/base/path.h"
#include "core/io/fit_value.h"

namespace tensorstep {

/// A recording cut into the frames of one input. Immutable. Errors name the tensor, the file and the cause.
class Stream {
public:
    /// Reads a sound, a table or an array, or lists a folder.
    Stream(ModelPtr model, TensorId id, InputSource source, ImageDecoder decoder);
    /// From an array that is already in memory, as if the source's file held it.
    Stream(ModelPtr model, TensorId id, InputSource source, const Tensor& array);

    int64_t frameCount() const { return frames_; }
    PreparedInput frame(int64_t index) const;
    /// What holds for all frames. They do not name the tensor.
    const std::vector<std::string>& notices() const { return notices_; }

    /// The whole recording as [rows, columns], for showing; empty for a folder.
    const Tensor& rows() const { return rows_; }
    /// The rows in a frame, and from one frame to the next.
    int64_t frameRows() const { return frameRows_; }
    int64_t hop() const { return hop_; }
    /// Only for a folder.
    const std::vector<Path>& files() const { return files_; }

private:
    void read();
    void takeTable(const Tensor& table);
    void takeArray(const Tensor& array);
    bool fitsAsRows(int64_t columns) const;
    void cutRows(const Tensor& rows, std::string_view rowName);
    void countFrames(std::string_view rowName);
    std::string subject() const;

    ModelPtr model_;
    TensorId id_;
    InputSource source_;
    ImageDecoder decoder_;
    /// Of one frame.
    Shape shape_;
    Tensor rows_;
    Meaning meaning_ = Meaning::Real;
    bool isSound_ = false;
    /// The input has its channels before its time.
    bool transposes_ = false;
    int64_t frameRows_ = 1;
    int64_t hop_ = 1;
    int64_t frames_ = 0;
    std::vector<Path> files_;
    std::vector<std::string> notices_;
};

} // namespace tensorstep
