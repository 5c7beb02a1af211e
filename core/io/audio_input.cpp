#include "core/io/audio_input.h"

#include "core/base/text.h"
#include "core/model/metadata.h"
#include "core/platform/standard_streams.h"

#include <sndfile.h>
#include <soxr.h>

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

SNDFILE* openSound(const Path& path, SF_INFO& info)
{
    const std::string source = rereadable(path).string();
    // libsndfile keeps the reason for a failed open in a global.
    static std::mutex opening;
    const std::scoped_lock lock(opening);
    SNDFILE* file = sf_open(source.c_str(), SFM_READ, &info);
    if (file == nullptr) {
        fail("the sound cannot be read: {}", sf_strerror(nullptr));
    }
    return file;
}

Sound readSound(const Path& path)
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

void resampleSound(Sound& sound, int64_t rate)
{
    // The resampler's own buffers grow with the ratio.
    constexpr int64_t kLargestRatio = 256;
    require(rate <= sound.rate * kLargestRatio && sound.rate <= rate * kLargestRatio,
            "the sound's {} Hz are too far from {} Hz to be resampled", sound.rate, rate);
    const int64_t frames = std::max<int64_t>((sound.frames() * rate + sound.rate / 2) / sound.rate, 1);
    require(frames * sound.channels <= kSampleLimit, "at {} Hz, the sound is over the limit of {} samples", rate,
            formatCount(kSampleLimit));
    std::vector<float> samples(frames * sound.channels);
    const soxr_error_t error =
        soxr_oneshot(sound.rate, static_cast<double>(rate), sound.channels, sound.samples.data(), sound.frames(),
                     nullptr, samples.data(), frames, nullptr, nullptr, nullptr, nullptr);
    require(error == nullptr, "the sound cannot be resampled: {}", soxr_strerror(error));
    sound.samples = std::move(samples);
    sound.rate = static_cast<int>(rate);
}

/// A rate of 0 is one that is not given.
void chooseRate(Sound& sound, int64_t asked, int64_t stated, std::vector<std::string>& notices)
{
    constexpr int kSpeechRate = 16000;
    const int64_t rate = asked > 0 ? asked : stated;
    if (rate <= 0) {
        notices.push_back(fmt::format("the sound is used at its own {} Hz: the model states no sample rate{}",
                                      sound.rate,
                                      sound.rate == kSpeechRate ? "" : ", and most expect 16000 Hz (--sample-rate)"));
    } else if (rate != sound.rate) {
        notices.push_back(fmt::format("the sound is resampled from {} Hz to {}{} Hz, with the SoX resampler",
                                      sound.rate, rate == stated ? "the model's " : "", rate));
        resampleSound(sound, rate);
    }
    if (stated > 0 && rate != stated) {
        notices.push_back(fmt::format("the model expects {} Hz, not {} Hz", stated, rate));
    }
}

bool takesPcm(const TensorInfo& info)
{
    return isInteger(info.type) && info.quantization.scale() == 0;
}

float fullScaleOf(const TensorInfo& info, const InputSource& source)
{
    return static_cast<float>(takesPcm(info) ? 1 << (std::min(bitsOf(info.type), 16) - 1) : source.pcm16 ? 1 << 15 : 1);
}

float silenceOf(const TensorInfo& info, const InputSource& source)
{
    return takesPcm(info) && rangeOf(info.type).min == 0 ? fullScaleOf(info, source) : 0;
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

Tensor soundSamples(const Model& model, TensorId id, const Shape& shape, const InputSource& source,
                    std::vector<std::string>& notices)
{
    const TensorInfo& info = model.at(id);
    require(takesAudio(info, shape), "a waveform does not fit {} {}; the model may expect a spectrogram", info.type,
            shape);
    Sound sound = readSound(source.path);
    const TensorMetadata* metadata = metadataOf(model, id);
    const bool interleaved = metadata != nullptr && metadata->channels == 2 && shape.count() % 2 == 0;
    const int channels = interleaved ? 2 : static_cast<int>(shape.count(timeAxisOf(info, shape) + 1, shape.rank()));
    mixToChannels(sound, channels, notices);
    chooseRate(sound, source.sampleRate, metadata != nullptr ? metadata->sampleRate : 0, notices);
    if (bitsOf(info.type) <= 8) {
        notices.emplace_back("an 8-bit input usually takes audio features, not the waveform itself");
    }
    if (const ImageNormalization range = source.image.normalization;
        range != ImageNormalization::Auto && range != ImageNormalization::MinusOneToOne) {
        notices.push_back(fmt::format("the range {} is for pictures: sound spans -1..1, or -32768..32767 with pcm16",
                                      kImageNormalizationNames.at(static_cast<size_t>(range))));
    }
    const float fullScale = fullScaleOf(info, source);
    const float silence = silenceOf(info, source);
    for (float& sample : sound.samples) {
        sample = silence + sample * fullScale;
    }
    return Tensor::of({sound.frames(), channels}, sound.samples);
}

Tensor audioValues(const Model& model, TensorId id, Shape shape, const InputSource& source,
                   std::vector<std::string>& notices)
{
    const Tensor samples = soundSamples(model, id, shape, source, notices);
    const int64_t length = samples.shape()[0];
    if (const int axis = timeAxisOf(model.at(id), shape); shape[axis] <= 1) {
        shape[axis] = length;
    }
    if (const int64_t wanted = shape.count() / samples.shape()[1]; wanted != length) {
        notices.push_back(fmt::format("the sound's {} samples are {} to {}{}", formatCount(length),
                                      wanted < length ? "trimmed" : "padded with silence", formatCount(wanted),
                                      length >= 2 * wanted ? "; to run all of it, stream it (--stream)" : ""));
    }
    Tensor real = Tensor::uninitialized(DataType::Float32, shape);
    const std::span<float> out = real.mutableValues<float>();
    std::ranges::fill(out, silenceOf(model.at(id), source));
    std::copy_n(samples.values<float>().begin(), std::min(samples.count(), real.count()), out.begin());
    return real;
}

} // namespace tensorstep
