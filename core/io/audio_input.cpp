#include "core/io/audio_input.h"

#include "core/base/text.h"
#include "core/model/metadata.h"

#include <sndfile.h>

#include <mutex>
#include <numeric>

namespace tensorstep {
namespace {

constexpr int64_t kSampleLimit = int64_t{1} << 27;

struct Sound {
    int rate = 0;
    int channels = 1;
    /// Interleaved.
    std::vector<float> samples;

    int64_t frames() const { return std::ssize(samples) / channels; }
};

SNDFILE* openSound(const std::string& path, SF_INFO& info)
{
    // libsndfile keeps the reason for a failed open in a global.
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    SNDFILE* file = sf_open(path.c_str(), SFM_READ, &info);
    if (file == nullptr) {
        fail("the sound cannot be read: {}", sf_strerror(nullptr));
    }
    return file;
}

Sound readSound(const std::string& path)
{
    SF_INFO info{};
    const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(openSound(path, info), sf_close);
    Sound sound{info.samplerate, info.channels, {}};
    std::vector<float> chunk(int64_t{4096} * info.channels);
    while (const int64_t got = sf_read_float(file.get(), chunk.data(), std::ssize(chunk))) {
        sound.samples.insert(sound.samples.end(), chunk.begin(), chunk.begin() + got);
        require(std::ssize(sound.samples) <= kSampleLimit, "the sound is over the limit of {} samples",
                formatCount(kSampleLimit));
    }
    require(sound.frames() > 0, "the sound has no samples");
    return sound;
}

void mixToChannels(Sound& sound, int channels, std::vector<std::string>& notices)
{
    if (sound.channels == channels) {
        return;
    }
    notices.push_back(
        fmt::format("the sound's {} become {}", countOf(sound.channels, "channel"), countOf(channels, "channel")));
    std::vector<float> mixed;
    for (int64_t frame = 0; frame < sound.frames(); ++frame) {
        const auto first = sound.samples.begin() + frame * sound.channels;
        const double sum = std::accumulate(first, first + sound.channels, 0.0);
        mixed.insert(mixed.end(), channels, static_cast<float>(sum / sound.channels));
    }
    sound.samples = std::move(mixed);
    sound.channels = channels;
}

/// The axis along which time runs: the last that can be resized, or else the longest.
int timeAxisOf(const TensorInfo& info, const Shape& shape)
{
    if (shape.count() <= 2 && info.shapeSignature.rank() == shape.rank()) {
        for (int axis = shape.rank() - 1; axis >= 0; --axis) {
            if (info.shapeSignature[axis] < 0) {
                return axis;
            }
        }
    }
    return static_cast<int>(std::ranges::max_element(shape) - shape.begin());
}

void checkRate(const Sound& sound, int64_t expected, std::vector<std::string>& notices)
{
    constexpr int kSpeechRate = 16000;
    require(expected <= 0 || expected == sound.rate,
            "the sound's sample rate is {} Hz, but the model expects {} Hz; resample it first", sound.rate, expected);
    if (expected <= 0) {
        notices.push_back(fmt::format("the sound is used at its own {} Hz: the model states no sample rate{}",
                                      sound.rate, sound.rate == kSpeechRate ? "" : ", and most expect 16000 Hz"));
    }
}

} // namespace

bool takesAudio(const TensorInfo& info, const Shape& shape)
{
    if (shape.empty() || !(isFloat(info.type) || isInteger(info.type))) {
        return false;
    }
    const int axis = timeAxisOf(info, shape);
    const int64_t channels = shape.count(axis + 1, shape.rank());
    return shape.count(0, axis) == 1 && (channels == 1 || channels == 2);
}

Tensor audioValues(const Model& model, TensorId id, Shape shape, const std::string& path,
                   std::vector<std::string>& notices)
{
    const TensorInfo& info = model.at(id);
    require(takesAudio(info, shape), "a waveform does not fit {} {}; the model may expect a spectrogram", info.type,
            shape);
    Sound sound = readSound(path);
    const TensorMetadata* metadata = metadataOf(model, id);
    checkRate(sound, metadata != nullptr ? metadata->sampleRate : 0, notices);

    const int axis = timeAxisOf(info, shape);
    const bool interleaved = metadata != nullptr && metadata->channels == 2 && shape.count() % 2 == 0;
    const int channels = interleaved ? 2 : static_cast<int>(shape.count(axis + 1, shape.rank()));
    mixToChannels(sound, channels, notices);
    if (shape[axis] <= 1) {
        shape[axis] = sound.frames();
    }
    if (const int64_t frames = shape.count() / channels; frames != sound.frames()) {
        notices.push_back(fmt::format("the sound's {} samples are {} to {}", formatCount(sound.frames()),
                                      frames < sound.frames() ? "trimmed" : "padded with silence",
                                      formatCount(frames)));
    }
    if (bitsOf(info.type) <= 8) {
        notices.emplace_back("an 8-bit input usually takes audio features, not the waveform itself");
    }

    Tensor real = Tensor::zeros(DataType::Float32, shape);
    const bool pcm = isInteger(info.type) && info.quantization.scale() == 0;
    const auto fullScale = static_cast<float>(pcm ? 1 << (std::min(bitsOf(info.type), 16) - 1) : 1);
    const float silence = pcm && rangeOf(info.type).min == 0 ? fullScale : 0;
    const std::span<float> out = real.mutableValues<float>();
    for (size_t i = 0; i < out.size(); ++i) {
        out[i] = silence + (i < sound.samples.size() ? sound.samples[i] * fullScale : 0);
    }
    return real;
}

} // namespace tensorstep
