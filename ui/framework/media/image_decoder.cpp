#include "ui/framework/media/image_decoder.h"

#include "core/base/error.h"
#include "core/platform/child_process.h"

#include <QBuffer>
#include <QCoreApplication>
#include <QDir>
#include <QImage>
#include <QImageReader>
#include <QtEndian>

#include <mutex>

namespace tensorstep::ui {
namespace {

constexpr int64_t kMegapixelLimit = 64;

/// Qt reads such a file without complaint, and fills the missing rows with grey.
bool isUnfinishedJpeg(std::string_view contents)
{
    // Headers can hold a whole thumbnail, so they are skipped by their lengths up to the first scan.
    size_t at = 2;
    while (at + 4 <= contents.size() && contents[at] == '\xff' && contents[at + 1] != '\xda' &&
           contents[at + 1] != '\xff') {
        at += 2 + qFromBigEndian<uint16_t>(&contents[at + 2]);
    }
    return contents.starts_with("\xff\xd8") && contents.find("\xff\xd9", at) == std::string_view::npos;
}

/// The contents of a PNG's or a WebP's EXIF chunk, which Qt passes over.
QByteArray exifChunkOf(std::string_view contents)
{
    constexpr size_t kHeaderBytes = 8;
    const bool isPng = contents.starts_with("\x89PNG");
    for (size_t at = isPng ? 8 : 12; (isPng || contents.starts_with("RIFF")) && at + kHeaderBytes <= contents.size();) {
        const size_t size =
            isPng ? qFromBigEndian<uint32_t>(&contents[at]) : qFromLittleEndian<uint32_t>(&contents[at + 4]);
        if (isPng ? contents.substr(at + 4, 4) == "eXIf" : contents.substr(at, 4) == "EXIF") {
            return QByteArrayView(contents.substr(at + kHeaderBytes, size)).toByteArray();
        }
        at += kHeaderBytes + size + (isPng ? 4 : size % 2);
    }
    return {};
}

/// Qt parses EXIF data only inside a JPEG, so it gets one of a single pixel with this data.
QImageIOHandler::Transformations orientationIn(QByteArray exif)
{
    constexpr qsizetype kLongestSegment = 0xfffd;
    const QByteArray mark("Exif\0\0", 6);
    exif = (exif.startsWith(mark) ? exif : mark + exif).left(kLongestSegment);
    const quint16_be length(exif.size() + 2);
    QImage pixel(1, 1, QImage::Format_Grayscale8);
    pixel.fill(0);
    QBuffer jpeg;
    pixel.save(&jpeg, "JPEG");
    jpeg.close();
    jpeg.buffer().insert(2, "\xff\xe1" + QByteArray(reinterpret_cast<const char*>(&length), 2) + exif);
    return QImageReader(&jpeg).transformation();
}

QImage turnedByExifChunk(const QImage& image, std::string_view contents)
{
    const QByteArray exif = exifChunkOf(contents);
    if (exif.isEmpty()) {
        return image;
    }
    const QImageIOHandler::Transformations turn = orientationIn(exif);
    return image
        .transformed(QTransform::fromScale(turn.testFlag(QImageIOHandler::TransformationMirror) ? -1 : 1,
                                           turn.testFlag(QImageIOHandler::TransformationFlip) ? -1 : 1))
        .transformed(QTransform().rotate(turn.testFlag(QImageIOHandler::TransformationRotate90) ? 90 : 0));
}

QImage readImage(ByteSpan contents, bool exifRotation)
{
    QByteArray bytes = QByteArray::fromRawData(reinterpret_cast<const char*>(contents.data()), std::ssize(contents));
    QBuffer buffer(&bytes);
    QImageReader reader(&buffer);
    reader.setAutoTransform(exifRotation);
    require(reader.canRead(), "this is not an image in a format that Qt reads here ({})",
            QImageReader::supportedImageFormats().join(", ").toStdString());
    require(!isUnfinishedJpeg(asText(contents)), "the image is cut short");
    const QSize size = reader.size();
    require(int64_t{size.width()} * size.height() <= kMegapixelLimit << 20,
            "the image is {}×{}, over the limit of {} megapixels", size.width(), size.height(), kMegapixelLimit);
    QImageReader::setAllocationLimit(static_cast<int>(kMegapixelLimit * sizeof(QRgba64)));
    const QImage image = reader.read();
    require(!image.isNull(), "the image {}is damaged or cut short ({})",
            reader.format() == "tiff" ? "has 32-bit samples, which have to be saved as .npy, or " : "",
            reader.errorString().toStdString());
    const bool qtHasTurned = reader.transformation() != QImageIOHandler::TransformationNone;
    return exifRotation && !qtHasTurned ? turnedByExifChunk(image, asText(contents)) : image;
}

/// Qt reads the qt.conf beside the program only once there is an application object, and subcommands have none.
void findBundledImageFormats()
{
    if (std::error_code ignored;
        QCoreApplication::instance() == nullptr && std::filesystem::exists(programFolder() / "qt.conf", ignored)) {
        QCoreApplication::setLibraryPaths({QDir(programFolder() / "../plugins").canonicalPath()});
    }
}

Picture decode(ByteSpan contents, bool exifRotation)
{
    const QImage image = readImage(contents, exifRotation);
    Picture picture{image.width(), image.height(), {}};
    const int64_t rowLength = int64_t{image.width()} * 4;
    picture.rgba.resize(rowLength * image.height());
    // A row at a time, so that a large photograph is not held three times.
    for (int y = 0; y < image.height(); ++y) {
        QImage row = image.copy(0, y, image.width(), 1);
        if (row.depth() <= 32 && row.format() != QImage::Format_Grayscale16) {
            // Qt widens other formats through premultiplied colours, which loses those of transparent pixels.
            row.convertTo(QImage::Format_ARGB32);
        }
        row.convertTo(QImage::Format_RGBA64);
        require(!row.isNull(), "there is not enough memory for the image");
        copyBytes(&picture.rgba[y * rowLength], row.constBits(), rowLength * 2);
    }
    return picture;
}

} // namespace

ImageDecoder imageDecoder()
{
    static std::once_flag once;
    std::call_once(once, findBundledImageFormats);
    return decode;
}

} // namespace tensorstep::ui
