#pragma once

#include "core/base/bytes.h"

#include <array>
#include <functional>
#include <vector>

namespace tensorstep {

/// A decoded image: red, green, blue and straight alpha from 0 to 65535, row by row.
struct Picture {
    int width = 0;
    int height = 0;
    std::vector<uint16_t> rgba;
};

/// Decodes the contents of an image file, or throws an Error. `ui::imageDecoder()` is the real one, as core has no Qt.
using ImageDecoder = std::function<Picture(ByteSpan contents, bool exifRotation)>;

/// `Original` keeps the image's size and resizes the input instead.
enum class ImageResize : uint8_t { Stretch, Crop, Pad, Original };
/// `Antialiased` is bilinear as in PIL, which widens when shrinking; `Bilinear` is as in tf.image.resize and OpenCV.
enum class ImageFilter : uint8_t { Antialiased, Bilinear, Nearest };
enum class ImageLayout : uint8_t { Auto, Nhwc, Nchw };
enum class ImageColors : uint8_t { Auto, Rgb, Bgr, Grey };
/// `FullRange` spreads black to white over all that an 8-bit input can store.
enum class ImageNormalization : uint8_t { Auto, Metadata, ZeroToOne, MinusOneToOne, ZeroTo255, ImageNet, FullRange };

/// The names of those choices on the command line and in saved files, in the enums' order.
constexpr std::array<std::string_view, 4> kImageResizeNames{"stretch", "crop", "pad", "original"};
constexpr std::array<std::string_view, 3> kImageFilterNames{"antialiased", "bilinear", "nearest"};
constexpr std::array<std::string_view, 3> kImageLayoutNames{"auto", "nhwc", "nchw"};
constexpr std::array<std::string_view, 4> kImageColorsNames{"auto", "rgb", "bgr", "grey"};
constexpr std::array<std::string_view, 7> kImageNormalizationNames{"auto",   "metadata", "0..1",      "-1..1",
                                                                   "0..255", "imagenet", "full-range"};

struct ImageOptions {
    ImageResize resize = ImageResize::Stretch;
    ImageLayout layout = ImageLayout::Auto;
    ImageColors colors = ImageColors::Auto;
    ImageNormalization normalization = ImageNormalization::Auto;
    bool exifRotation = true;
    ImageFilter filter = ImageFilter::Antialiased;

    bool operator==(const ImageOptions&) const = default;
};

} // namespace tensorstep
