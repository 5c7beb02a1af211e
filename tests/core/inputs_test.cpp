#include "core/io/image_input.h"
#include "core/io/input_source.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/model/containers/inflate.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"
#include "ui/framework/media/image_decoder.h"

#include <QBuffer>
#include <QImage>
#include <QTemporaryDir>
#include <QTest>
#include <QtEndian>

#include <numbers>

using namespace tensorstep;
using namespace std::string_literals;
using test::errorOf;
using test::ModelBuilder;
using test::TensorSpec;
using Kind = InputSource::Kind;

namespace {

ModelPtr modelWith(const std::vector<TensorSpec>& inputs, const std::string& inputMetadata = {})
{
    ModelBuilder builder;
    for (const TensorSpec& spec : inputs) {
        builder.input(spec);
    }
    if (!inputMetadata.empty()) {
        const std::string json = "{subgraph_metadata: [{input_tensor_metadata: [" + inputMetadata + "]}]}";
        builder.metadata("TFLITE_METADATA", test::flatBufferFromJson("metadata", json));
    }
    return builder.build();
}

PreparedInput prepared(const TensorSpec& spec, const InputSource& source, const std::string& metadata = {})
{
    return prepareInput(*modelWith({spec}, metadata), {0, 0}, source, 0, ui::imageDecoder());
}

std::string noticesOf(const std::vector<std::string>& notices)
{
    std::string all;
    for (const std::string& notice : notices) {
        all += notice + "\n";
    }
    return all;
}

std::vector<int64_t> rounded(const Tensor& tensor, double factor = 1)
{
    std::vector<int64_t> numbers(tensor.count());
    for (int64_t i = 0; i < tensor.count(); ++i) {
        numbers[i] = std::lround(numberAt(tensor, i) * factor);
    }
    return numbers;
}

using Numbers = std::vector<int64_t>;

QImage imageOf(int width, const std::vector<QRgb>& pixels)
{
    QImage image(width, static_cast<int>(pixels.size()) / width, QImage::Format_ARGB32);
    for (int i = 0; i < std::ssize(pixels); ++i) {
        image.setPixel(i % width, i / width, pixels[i]);
    }
    return image;
}

std::string wavFile(int format, int channels, int rate, int bits, const std::string& data)
{
    const auto field = [](int64_t value, size_t size) { return std::string(reinterpret_cast<char*>(&value), size); };
    return "RIFF" + field(36 + std::ssize(data), 4) + "WAVEfmt " + field(16, 4) + field(format, 2) +
           field(channels, 2) + field(rate, 4) + field(rate * channels * bits / 8, 4) + field(channels * bits / 8, 2) +
           field(bits, 2) + "data" + field(std::ssize(data), 4) + data;
}

} // namespace

class InputsTest : public QObject {
    Q_OBJECT

    InputSource file(const QString& name) const
    {
        return {.kind = Kind::File, .path = folder_.filePath(name).toStdString()};
    }

    InputSource fileOf(const QString& name, const std::string& contents) const
    {
        test::saveBytes(folder_.filePath(name), asBytes(contents));
        return file(name);
    }

    InputSource fileOf(const Tensor& array) const
    {
        writeNpy(file("array").path, array);
        return file("array");
    }

    InputSource fileOf(const QImage& image, ImageOptions options = {}) const
    {
        image.save(folder_.filePath("图 片"), "PNG");
        InputSource source = file("图 片");
        source.image = options;
        return source;
    }

    QTemporaryDir folder_;

private slots:
    void arraysNarrowWithANotice()
    {
        const PreparedInput floats =
            prepared({"x", DataType::Float32, {1, 2}}, fileOf(Tensor::of<double>({2}, {0.5, 2})));
        QCOMPARE(floats.value, Tensor::of<float>({1, 2}, {0.5, 2}));
        VERIFY_CONTAINS(noticesOf(floats.notices), "converted from float64 to float32");
        VERIFY_CONTAINS(noticesOf(floats.notices), "batch dimension");

        const TensorSpec ids{"ids", DataType::Int32, {1}};
        QCOMPARE(prepared(ids, fileOf(Tensor::of<int64_t>({2}, {7, -8}))).value, Tensor::of<int32_t>({2}, {7, -8}));
        VERIFY_CONTAINS(errorOf([&] { prepared(ids, fileOf(Tensor::of<int64_t>({1}, {int64_t{1} << 40}))); }),
                        "element 0 is 1099511627776, which int32 cannot hold");
        VERIFY_CONTAINS(errorOf([&] { prepared(ids, fileOf(Tensor::of<float>({1}, {1.5}))); }), "tensor 0 'ids': /");
    }

    void floatsAreRealAndIntegersAreStored()
    {
        const TensorSpec spec{"q", DataType::Int8, {4}, {0.5}, {10}};
        const PreparedInput real = prepared(spec, fileOf(Tensor::of<float>({4}, {0, 1.25, -1, 500})));
        QCOMPARE(real.value, Tensor::of<int8_t>({4}, {10, 13, 8, 127}));
        QCOMPARE(real.clippedShare, 0.25);
        VERIFY_CONTAINS(noticesOf(real.notices), "25% of the values are clipped");
        const PreparedInput stored = prepared(spec, fileOf(Tensor::of<int64_t>({4}, {10, 12, 8, 0})));
        QCOMPARE(stored.real, Tensor::of<float>({4}, {0, 1, -1, -5}));
        QCOMPARE(rounded(prepared(spec, {.kind = Kind::Zeros}).value), (Numbers{10, 10, 10, 10}));
        QCOMPARE(rounded(prepared(spec, {.kind = Kind::Ones}).value), (Numbers{12, 12, 12, 12}));
        QCOMPARE(rounded(prepared(spec, {.kind = Kind::Text, .text = "1 2 3 4"}).value), (Numbers{12, 14, 16, 18}));
        QCOMPARE(rounded(prepared(spec, {.kind = Kind::Text, .text = "3", .storedNumbers = true}).value),
                 (Numbers{3, 3, 3, 3}));
    }

    void textAndBytesTakeTheTensorsShape()
    {
        const TensorSpec fixed{"x", DataType::Int16, {1, 2}};
        const TensorSpec growing{"x", DataType::Int16, {1, 2}, {}, {}, 0, "shape_signature: [-1, 2]"};
        const InputSource table = fileOf("t.csv", "a;b\n1;2\n3;4\n");
        const Tensor wanted = Tensor::of<int16_t>({2, 2}, {1, 2, 3, 4});
        QCOMPARE(prepared(growing, table).value, wanted);
        QCOMPARE(prepared(growing, fileOf("t.bin", "\1\0\2\0\3\0\4\0"s)).value, wanted);
        VERIFY_CONTAINS(errorOf([&] { prepared(fixed, table); }),
                        "t.csv: skipped the heading 'a;b': found 4 values, but shape [1, 2] holds 2");
        VERIFY_CONTAINS(errorOf([&] { prepared(fixed, file("t.bin")); }), "it has 8, but int16 [1, 2] needs 4");
        VERIFY_CONTAINS(errorOf([&] { prepared({"x", DataType::Int16, {3, 2}}, fileOf("t.csv", "1,2,3\n4,5,6")); }),
                        "transpose it");
        QCOMPARE(prepared(fixed, {.kind = Kind::Text, .text = "1,2,3,4", .shape = Shape{2, 2}}).value, wanted);
        QCOMPARE(prepared({"s", DataType::String, {1}}, {.kind = Kind::Text, .text = "a, b\nc"}).value.strings(),
                 (std::vector<std::string_view>{"a, b", "c"}));
        VERIFY_CONTAINS(errorOf([&] { prepared(fixed, fileOf("p.npy", "\x80\4")); }), "pickle");
    }

    void randomValuesAreSharedByTwins()
    {
        const auto random = [](const char* sample, uint64_t seed) {
            const ModelPtr model = openModel(test::sourcePath(QString("resources/samples/") + sample).toStdString());
            return prepareInputs(*model, 0, {}, seed, {});
        };
        const PreparedInputs floats = random("shapes_float.tflite", 5);
        QCOMPARE(floats.values[0], random("shapes_int8.tflite", 5).reals[0]);
        QVERIFY(floats.values[0] != random("shapes_float.tflite", 6).values[0]);
        VERIFY_CONTAINS(noticesOf(floats.notices), "random values (seed 5) are used for tensor 0 'image'");
    }

    void randomIndicesStayInsideTheirTable()
    {
        ModelBuilder m;
        const int ids = m.input({"ids", DataType::Int64, {200}});
        const int narrow = m.tensor({"narrow", DataType::Int32, {200}});
        m.op(Op::Cast, {ids}, {narrow});
        m.op(Op::Gather, {m.constant("table", Tensor::zeros(DataType::Float32, {2, 7})), narrow},
             {m.output({"rows", DataType::Float32, {2, 200}})}, "axis: 1");
        const Numbers values = integersOf(prepareInputs(*m.build(), 0, {}, 0, {}).values[0]);
        QCOMPARE(std::ranges::min(values), 0);
        QCOMPARE(std::ranges::max(values), 6);
    }

    void imagesFollowTheirOptions()
    {
        const QImage image = imageOf(2, {qRgb(255, 0, 51), qRgb(0, 102, 255)});
        const auto values = [&](const Shape& shape, ImageOptions options, double factor) {
            return rounded(prepared({"x", DataType::Float32, shape}, fileOf(image, options)).value, factor);
        };
        QCOMPARE(values({1, 1, 2, 3}, {}, 10), (Numbers{10, 0, 2, 0, 4, 10}));
        QCOMPARE(values({1, 3, 1, 2}, {}, 10), (Numbers{10, 0, 0, 4, 2, 10}));
        QCOMPARE(values({1, 1, 2, 3}, {.colors = ImageColors::Bgr}, 10), (Numbers{2, 0, 10, 10, 4, 0}));
        QCOMPARE(values({1, 1, 2, 3}, {.normalization = ImageNormalization::MinusOneToOne}, 10),
                 (Numbers{10, -10, -6, -10, -2, 10}));
        QCOMPARE(values({1, 1, 2, 3}, {.normalization = ImageNormalization::ImageNet}, 100),
                 (Numbers{225, -204, -92, -212, -25, 264}));
        QCOMPARE(values({2, 1, 2, 1}, {.normalization = ImageNormalization::ZeroTo255}, 1), (Numbers{82, 89, 82, 89}));
        VERIFY_CONTAINS(noticesOf(prepared({"x", DataType::Float32, {1, 4, 4, 3}}, fileOf(image)).notices),
                        "stretched to 4×4 (antialiased, as in PIL), and normalised to 0..1, a guess");
        VERIFY_CONTAINS(errorOf([&] { values({1, 8, 8, 3}, {.layout = ImageLayout::Nchw}, 1); }), "in this layout");
        VERIFY_CONTAINS(
            errorOf([&] { prepared({"x", DataType::Float32, {4, 4, 3}}, fileOf("bad.png", "\x89PNG\r\n")); }),
            "bad.png: ");
    }

    void imagesUseWhatTheModelSays()
    {
        const InputSource source = fileOf(imageOf(1, {qRgb(0, 100, 255)}));
        const std::string metadata =
            "{process_units: [{options_type: NormalizationOptions, options: {mean: [0, 50, 55], std: [2]}}]}";
        QCOMPARE(rounded(prepared({"x", DataType::Float32, {1, 1, 1, 3}}, source, metadata).value),
                 (Numbers{0, 25, 100}));
        const TensorSpec bytes{"x", DataType::Int8, {1, 1, 1, 3}, {0.0078125}, {-1}};
        const PreparedInput input = prepared(bytes, source);
        QCOMPARE(rounded(input.value), (Numbers{-128, -28, 127}));
        QCOMPARE(pictureOf(*modelWith({bytes}), {0, 0}, input.real, {}).rgba,
                 (std::vector<uint16_t>{0, 100 * 257, 0xffff, 0xffff}));
    }

    void imagesResizeInFourWays()
    {
        const QRgb white = qRgb(255, 255, 255);
        const QRgb grey = qRgb(100, 100, 100);
        const QImage wide = imageOf(4, {white, grey, grey, white, white, grey, grey, white});
        const auto resized = [&](ImageResize mode, int64_t side) {
            return prepared({"x", DataType::UInt8, {1, side, side, 1}}, fileOf(wide, {.resize = mode})).value;
        };
        QCOMPARE(rounded(resized(ImageResize::Crop, 2)), (Numbers{100, 100, 100, 100}));
        QCOMPARE(rounded(resized(ImageResize::Stretch, 2)), (Numbers{166, 166, 166, 166}));
        QCOMPARE(rounded(resized(ImageResize::Pad, 4)),
                 (Numbers{0, 0, 0, 0, 255, 100, 100, 255, 255, 100, 100, 255, 0, 0, 0, 0}));
        QCOMPARE(toString(resized(ImageResize::Original, 8).shape()), "[1, 2, 4, 1]");
    }

    void pixelFormatsReadAlike()
    {
        const TensorSpec spec{"x", DataType::UInt8, {1, 1, 2, 3}};
        const QImage clean = imageOf(2, {qRgb(10, 20, 30), qRgb(200, 100, 0)});
        const QImage clear = imageOf(2, {qRgba(10, 20, 30, 0), qRgba(200, 100, 0, 3)});
        for (const QImage& image :
             {clean.convertToFormat(QImage::Format_RGB888), clean.convertToFormat(QImage::Format_RGBA64),
              clean.convertToFormat(QImage::Format_Indexed8, {clean.pixel(1, 0), clean.pixel(0, 0)}), clear}) {
            QCOMPARE(rounded(prepared(spec, fileOf(image)).value), (Numbers{10, 20, 30, 200, 100, 0}));
        }
        QImage deep(1, 1, QImage::Format_Grayscale16);
        *reinterpret_cast<uint16_t*>(deep.bits()) = 1000;
        QCOMPARE(rounded(prepared({"x", DataType::Float32, {1, 1, 1, 1}}, fileOf(deep)).value, 65535), Numbers{1000});
    }

    void exifTurnsThePicture()
    {
        QImage image(16, 8, QImage::Format_RGB32);
        image.fill(Qt::gray);
        QBuffer jpeg;
        QVERIFY(image.save(&jpeg, "JPEG"));
        const std::string quarterTurn = "\xff\xe1\0\x22"
                                        "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"s;
        InputSource source = fileOf("turned.jpg", jpeg.data().toStdString().insert(2, quarterTurn));
        source.image.resize = ImageResize::Original;
        const TensorSpec spec{"x", DataType::UInt8, {1, 8, 8, 3}};
        QCOMPARE(toString(prepared(spec, source).value.shape()), "[1, 16, 8, 3]");
        source.image.exifRotation = false;
        QCOMPARE(toString(prepared(spec, source).value.shape()), "[1, 8, 16, 3]");
        VERIFY_CONTAINS(errorOf([&] { prepared(spec, fileOf("cut.jpg", jpeg.data().chopped(3).toStdString())); }),
                        "cut short");
    }

    void exifTurnsPngAndWebp()
    {
        const QImage image =
            imageOf(3, {qRgb(1, 1, 1), qRgb(2, 2, 2), qRgb(3, 3, 3), qRgb(4, 4, 4), qRgb(5, 5, 5), qRgb(6, 6, 6)});
        const std::vector<Numbers> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                           {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                           {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
        QBuffer png;
        QBuffer webp;
        QVERIFY(image.save(&png, "PNG") && image.save(&webp, "WEBP", 100));
        for (size_t i = 0; i < upright.size(); ++i) {
            const std::string exif =
                "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + static_cast<char>(i + 1) + "\0\0\0\0\0\0"s;
            const quint32_be check(crc32Of(asBytes("eXIf" + exif)));
            const std::string chunk =
                "\0\0\0\x1a"s + "eXIf" + exif + std::string(reinterpret_cast<const char*>(&check), 4);
            std::string riff = webp.data().toStdString() + "EXIF\x1a\0\0\0"s + exif;
            qToLittleEndian<quint32>(riff.size() - 8, &riff[4]);
            for (const std::string& contents : {png.data().toStdString().insert(33, chunk), riff}) {
                InputSource source = fileOf("turned", contents);
                source.image.resize = ImageResize::Original;
                QCOMPARE(rounded(prepared({"x", DataType::UInt8, {1, 8, 8, 1}}, source).value), upright[i]);
            }
        }
    }

    void everyImageFormatIsKnownByItsContents()
    {
        const QImage image = imageOf(2, {qRgb(1, 2, 3), qRgb(250, 100, 0)});
        for (const char* format : {"WEBP", "TIFF", "BMP", "PPM"}) {
            QVERIFY2(image.save(folder_.filePath("picture"), format, 100), format);
            QCOMPARE(rounded(prepared({"x", DataType::UInt8, {1, 1, 2, 3}}, file("picture")).value),
                     (Numbers{1, 2, 3, 250, 100, 0}));
        }
    }

    /// The answers are those of PIL's BILINEAR, and of tf.image.resize's bilinear and nearest.
    void eachFilterResizesAsItsLibraryDoes()
    {
        std::vector<QRgb> pixels;
        for (const int level : {0, 240, 30, 90, 200, 10, 60}) {
            pixels.push_back(qRgb(level, level, level));
        }
        const auto shrunk = [&](ImageFilter filter) {
            return prepared({"x", DataType::UInt8, {1, 1, 3, 1}}, fileOf(imageOf(7, pixels), {.filter = filter}));
        };
        QCOMPARE(rounded(shrunk(ImageFilter::Antialiased).value), (Numbers{109, 106, 69}));
        QCOMPARE(rounded(shrunk(ImageFilter::Bilinear).value), (Numbers{160, 90, 27}));
        QCOMPARE(rounded(shrunk(ImageFilter::Nearest).value), (Numbers{240, 90, 10}));
        VERIFY_CONTAINS(shrunk(ImageFilter::Bilinear).notices.at(0), "bilinear, as in tf.image.resize");
    }

    void soundsReadAlike()
    {
        const TensorSpec spec{"x", DataType::Float32, {1, 3}};
        const std::string plain = wavFile(1, 1, 16000, 16, "\0\x40\0\xe0"s);
        for (const std::string& wav :
             {plain, wavFile(1, 1, 16000, 8, "\xc0\x60"), wavFile(1, 1, 16000, 24, "\0\0\x40\0\0\xe0"s),
              wavFile(3, 1, 16000, 32, "\0\0\0\x3f\0\0\x80\xbe"s),
              wavFile(1, 2, 16000, 16, "\0\x60\0\x20\0\xc0\0\0"s)}) {
            const PreparedInput input = prepared(spec, fileOf("sound", wav));
            QCOMPARE(input.value, Tensor::of<float>({1, 3}, {0.5, -0.25, 0}));
            VERIFY_CONTAINS(noticesOf(input.notices), "2 samples are padded with silence to 3");
        }
        const InputSource source = fileOf("sound", plain);
        QCOMPARE(rounded(prepared({"x", DataType::Int16, {2}}, source).value), (Numbers{16384, -8192}));
        VERIFY_CONTAINS(errorOf([&] { prepared({"x", DataType::Float32, {1, 49, 10}}, source); }), "spectrogram");
    }

    void soundIsResampled()
    {
        // The upper tone is beyond what 16 kHz can hold, and must not fold back.
        const auto tone = [](double hertz, double seconds) {
            return 0.4 * std::sin(2 * std::numbers::pi * hertz * seconds);
        };
        std::vector<float> samples(4410);
        for (size_t i = 0; i < samples.size(); ++i) {
            const double seconds = static_cast<double>(i) / 44100;
            samples[i] = static_cast<float>(tone(1000, seconds) + tone(15000, seconds));
        }
        InputSource source =
            fileOf("cd.wav", wavFile(3, 1, 44100, 32, std::string(asText(Tensor::of({4410}, samples).bytes()))));
        const TensorSpec spec{"x", DataType::Float32, {1600}};
        const PreparedInput stated =
            prepared(spec, source,
                     "{content: {content_properties_type: AudioProperties, content_properties: {sample_rate: 16000}}}");
        VERIFY_CONTAINS(stated.notices.at(0), "resampled from 44100 Hz to the model's 16000 Hz");
        QCOMPARE(stated.notices.size(), 1U);
        for (int i = 200; i < 1400; ++i) {
            QVERIFY(std::abs(numberAt(stated.value, i) - tone(1000, i / 16000.0)) < 1e-3);
        }
        VERIFY_CONTAINS(noticesOf(prepared(spec, source).notices), "at its own 44100 Hz");
        source.sampleRate = 16000;
        QCOMPARE(prepared(spec, source).value, stated.value);
        source.sampleRate = 1;
        VERIFY_CONTAINS(errorOf([&] { prepared(spec, source); }), "too far from 1 Hz");
    }

    void aLogLosesItsRisingTimes()
    {
        const InputSource log = fileOf("log.csv", "100,1,2\n120,3,4\n140,5,6\n160,7,8\n");
        const Tensor expected = Tensor::of<float>({1, 4, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
        QCOMPARE(prepared({"x", DataType::Float32, {1, 4, 2}}, log).value, expected);
        QCOMPARE(prepared({"x", DataType::Float32, {1, 1, 2}, {}, {}, 0, "shape_signature: [1, -1, 2]"}, log).value,
                 expected);
        QCOMPARE(numberAt(prepared({"x", DataType::Float32, {1, 4, 3}}, log).value, 0), 100.0);
    }

    void filesFindTheirInputs()
    {
        const ModelPtr model = modelWith({{"state", DataType::Float32, {1, 4}},
                                          {"wave", DataType::Float32, {1, 800}},
                                          {"photo", DataType::UInt8, {1, 8, 8, 3}}});
        const auto tensorFor = [&](const InputSource& source) {
            return assignFile(*model, 0, source.path).begin()->first;
        };
        QCOMPARE(tensorFor(fileOf(imageOf(1, {0}))), 2);
        QCOMPARE(tensorFor(fileOf("s.wav", wavFile(1, 1, 8000, 8, "ab"))), 1);
        QCOMPARE(tensorFor(fileOf(Tensor::zeros(DataType::Float64, {800}))), 1);
        VERIFY_CONTAINS(errorOf([&] { assignFile(*model, 0, file("s.wav").path, {0, 1}); }),
                        "no input takes a waveform");

        const Path archive = file("in.npz").path;
        const Tensor ones = Tensor::of<float>({1, 2}, {1, 1});
        writeNpz(archive, {{"t1", ones}, {"state", Tensor::zeros(DataType::Float32, {1, 4})}});
        const PreparedInputs inputs = prepareInputs(*model, 0, assignFile(*model, 0, archive), 0, {});
        QCOMPARE(inputs.values[1], ones);
        VERIFY_CONTAINS(noticesOf(inputs.notices), "tensor 1 'wave': resized from [1, 800] to [1, 2]");
        VERIFY_CONTAINS(noticesOf(inputs.notices), "are used for tensor 2 'photo'");
        writeNpz(archive, {{"t1", ones}, {"stat", ones}});
        VERIFY_CONTAINS(errorOf([&] { assignFile(*model, 0, archive); }), "array 'stat' is named after no input");

        // What one model saved goes to the next, where that index means another tensor.
        ModelBuilder next;
        const int x = next.input({"x", DataType::Float32, {1, 2}});
        next.op(Op::Relu, {x}, {next.output({"y", DataType::Float32, {1, 2}})});
        writeNpz(archive, {{"t1", ones}});
        QCOMPARE(assignFile(*next.build(), 0, archive).at(0).key, "t1");
    }

    void sourcesSurviveSaving()
    {
        const InputSource source{Kind::File,
                                 "a b.npz",
                                 "k",
                                 "1 2",
                                 Shape{},
                                 {ImageResize::Pad, ImageLayout::Nchw, ImageColors::Grey, ImageNormalization::ImageNet,
                                  false, ImageFilter::Nearest},
                                 true,
                                 true,
                                 8000};
        QCOMPARE(inputSourceFromFields(toFields(source)), source);
        QVERIFY(toFields({}).empty());
        QCOMPARE(toString(parseShape("1×2 x 3")), "[1, 2, 3]");
        VERIFY_CONTAINS(errorOf([] { parseShape("1x-2"); }), "is not a shape");
        VERIFY_CONTAINS(errorOf([] { inputSourceFromFields({{"kind", "camera"}}); }), "'camera'");
    }
};

TENSORSTEP_TEST(InputsTest)
#include "inputs_test.moc"
