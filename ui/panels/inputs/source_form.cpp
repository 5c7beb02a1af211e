#include "ui/panels/inputs/source_form.h"

#include "core/io/data_file.h"
#include "core/io/file_kind.h"
#include "core/io/npz.h"
#include "core/scenario/feeds.h"
#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/source_text.h"
#include "ui/framework/widgets/text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStyleOptionButton>
#include <QStylePainter>

namespace tensorstep::ui {

using Kind = InputSource::Kind;

namespace {

/// Shrinks with a narrow dock, leaving out the middle of its file's name.
class FileButton : public QPushButton {
public:
    FileButton() { setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        constexpr int kPadding = 12;
        QStyleOptionButton option;
        initStyleOption(&option);
        const int room = width() - kPadding - (icon().isNull() ? 0 : iconSize().width() + kPadding / 2);
        option.text = fontMetrics().elidedText(text(), Qt::ElideMiddle, room, Qt::TextShowMnemonic);
        QStylePainter(this).drawControl(QStyle::CE_PushButton, option);
    }
};

} // namespace

FileFacts factsOf(const InputSource& source)
{
    if (source.kind != Kind::File && source.kind != Kind::Stream) {
        return {};
    }
    try {
        const bool isFolder = QFileInfo(source.path).isDir();
        const FileKind kind = fileKindOf(isFolder ? listDataFiles(source.path).front() : source.path);
        return {kind == FileKind::Image, kind == FileKind::Text, kind == FileKind::Sound,
                kind == FileKind::Npz && !isFolder ? NpzReader(source.path).names() : std::vector<std::string>()};
    } catch (const Error&) {
        // Making the input reports the same error, with its context.
        return {};
    }
}

SourceForm::SourceForm(QWidget* preview)
    : rows_(new QFormLayout(this)),
      kind_(makeNarrowChoice("inputKind", tr("Source"), tr("Where this input's values come from"))),
      file_(new FileButton),
      key_(makeNarrowChoice("inputKey", tr("Array"), tr("Which of the file's arrays to use"))),
      text_(new QPlainTextEdit),
      useText_(new QPushButton(tr("Use These Values"))),
      seed_(new QSpinBox),
      shape_(new QLineEdit),
      stored_(new QCheckBox(tr("Numbers are stored integers"))),
      exif_(new QCheckBox(tr("Turn as EXIF says")))
{
    rows_->setContentsMargins({});
    rows_->setVerticalSpacing(4);
    rows_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    addSourceRows();
    addSequenceRows();
    rows_->addRow(preview);
    addImageRows();

    nameControl(shape_, "inputShape", tr("Shape"), tr("Resize the input, as in 1x320x320x3; empty is its own shape"));
    rows_->addRow(tr("Shape"), shape_);
    connect(shape_, &QLineEdit::editingFinished, this, &SourceForm::takeShape);
    updateRows();
}

void SourceForm::addSourceRows()
{
    kind_->addItems(sourceKindTitles());
    rows_->addRow(tr("Source"), kind_);
    connect(kind_, &QComboBox::activated, this, [this](int index) { chooseKind(static_cast<Kind>(index)); });

    nameControl(file_, "inputFile", tr("Input file"));
    file_->setIcon(icon("open"));
    rows_->addRow(tr("File"), file_);
    connect(file_, &QPushButton::clicked, this, [this] { chooseFile(); });

    rows_->addRow(tr("Array"), key_);
    connect(key_, &QComboBox::activated, this, [this](int index) {
        source_.key = facts_.keys[index];
        emit edited();
    });

    nameControl(text_, "inputText", tr("Typed values"),
                tr("Numbers, one string a line, or words for the model's tokenizer. One number fills the input."));
    text_->setPlaceholderText("0.5, -1, 2");
    text_->setTabChangesFocus(true);
    text_->setFixedHeight(4 * fontMetrics().height());
    nameControl(useText_, "inputUseText", tr("Use these values"), tr("Give the typed values to the model"));
    rows_->addRow(text_);
    rows_->addRow(useText_);
    connect(useText_, &QPushButton::clicked, this, [this] {
        source_.text = text_->toPlainText().toStdString();
        emit edited();
    });

    nameControl(stored_, "inputStored", stored_->text(), tr("Otherwise they are real values, and get quantized"));
    rows_->addRow(stored_);
    connect(stored_, &QCheckBox::clicked, this, [this](bool checked) {
        source_.storedNumbers = checked;
        emit edited();
    });

    nameControl(seed_, "inputSeed", tr("Seed"), tr("For all random inputs and random operators"));
    seed_->setRange(0, std::numeric_limits<int>::max());
    seed_->setKeyboardTracking(false);
    rows_->addRow(tr("Seed"), seed_);
    connect(seed_, &QSpinBox::valueChanged, this, &SourceForm::seedEdited);
}

void SourceForm::addSequenceRows()
{
    folder_ = new QPushButton(tr("Choose a Folder…"));
    nameControl(folder_, "inputFolder", tr("Folder of frames"), tr("Its files, by name, are the frames"));
    rows_->addRow(QString(), folder_);
    connect(folder_, &QPushButton::clicked, this, [this] { chooseFile(true); });

    const auto addHop = [this](const QString& id, const QString& name, int64_t InputSource::* field) {
        auto* hop = new QSpinBox;
        nameControl(hop, id, name, tr("Samples or rows from one frame to the next"));
        hop->setRange(0, std::numeric_limits<int>::max());
        hop->setSpecialValueText(tr("A whole frame"));
        hop->setKeyboardTracking(false);
        hop->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        rows_->addRow(name, hop);
        connect(hop, &QSpinBox::valueChanged, this, [this, field](int value) {
            if (std::exchange(source_.*field, value) != value) {
                emit edited();
            }
        });
        return hop;
    };
    hop_ = addHop("inputHop", tr("Hop"), &InputSource::hop);

    frontEnd_ = new FileButton;
    nameControl(frontEnd_, "inputFrontEnd", tr("Front end"));
    rows_->addRow(tr("Front end"), frontEnd_);
    connect(frontEnd_, &QPushButton::clicked, this, [this] {
        source_.frontEnd =
            toPath(askOpenPath(this, tr("Choose a Front End"), tr("Models (*.tflite *.lite);;All files (*)")));
        updateRows();
        emit edited();
    });
    frontEndHop_ = addHop("inputFrontEndHop", tr("Its hop"), &InputSource::frontEndHop);
    start_ = addHop("inputStart", tr("Start"), &InputSource::start);
    start_->setSpecialValueText({});
    start_->setToolTip(tr("The position of the first token"));

    sampleRate_ = addHop("inputSampleRate", tr("Rate"), &InputSource::sampleRate);
    sampleRate_->setSpecialValueText(tr("Automatic"));
    sampleRate_->setSuffix(" Hz");
    sampleRate_->setSingleStep(8000);
    sampleRate_->setToolTip(
        tr("Resample to this rate. Automatic is the model's, if it states one, or else the file's."));

    pcm16_ = new QCheckBox(tr("Sound at 16-bit scale"));
    nameControl(pcm16_, "inputPcm16", pcm16_->text(), tr("From -32768 to 32767, in place of -1 to 1"));
    rows_->addRow(pcm16_);
    connect(pcm16_, &QCheckBox::clicked, this, [this](bool checked) {
        source_.pcm16 = checked;
        emit edited();
    });

    feed_ = makeNarrowChoice("inputFeed", tr("Output"), tr("The output of the invocation before; zeros at first"));
    rows_->addRow(tr("Output"), feed_);
    connect(feed_, &QComboBox::activated, this, [this](int index) {
        source_.key = feedKeys_.at(index);
        emit edited();
    });
}

template <class Choice>
void SourceForm::addImageChoice(const QString& id, const QString& name, const QString& tip, const QStringList& items,
                                Choice ImageOptions::* field)
{
    QComboBox* choice = makeNarrowChoice(id, name, tip);
    choice->addItems(items);
    rows_->addRow(name, choice);
    imageChoices_.emplace_back(choice,
                               [field](const ImageOptions& options) { return static_cast<int>(options.*field); });
    connect(choice, &QComboBox::activated, this, [this, field](int index) {
        source_.image.*field = static_cast<Choice>(index);
        emit edited();
    });
}

void SourceForm::addImageRows()
{
    addImageChoice(
        "inputNormalization", tr("Range"), tr("The real values that black and white become"),
        {tr("Automatic"), tr("From metadata"), "0..1", "-1..1", "0..255", "ImageNet", tr("Full 8-bit range")},
        &ImageOptions::normalization);
    addImageChoice("inputResize", tr("Resize"), tr("How the image gets the input's size"),
                   {tr("Stretch"), tr("Crop the centre"), tr("Pad with black"), tr("Resize the input")},
                   &ImageOptions::resize);
    addImageChoice("inputFilter", tr("Filter"), tr("How pixels are blended; use what the model was trained with"),
                   {tr("Antialiased (PIL)"), tr("Bilinear (TensorFlow)"), tr("Nearest")}, &ImageOptions::filter);
    addImageChoice("inputColors", tr("Colours"), tr("The order of the channels"),
                   {tr("Automatic"), "RGB", "BGR", tr("Grey")}, &ImageOptions::colors);
    addImageChoice("inputLayout", tr("Layout"), tr("Whether the channels are the last axis"),
                   {tr("Automatic"), "NHWC", "NCHW"}, &ImageOptions::layout);
    nameControl(exif_, "inputExif", exif_->text(), tr("Turn a photograph upright by the orientation that it records"));
    rows_->addRow(QString(), exif_);
    connect(exif_, &QCheckBox::clicked, this, [this](bool checked) {
        source_.image.exifRotation = checked;
        emit edited();
    });
}

void SourceForm::setSource(const Model& model, TensorId id, const InputSource& source)
{
    const TensorInfo& info = model.at(id);
    feedKeys_ = feedKeysFor(model, id);
    source_ = source;
    quantized_ = info.quantization.isAffine();
    shape_->setPlaceholderText(
        QString::fromStdString(toCompactString(info.shapeSignature.empty() ? info.shape : info.shapeSignature)));
    shape_->setText(source.shape ? QString::fromStdString(toCompactString(*source.shape)) : QString());
    text_->setPlainText(QString::fromStdString(source.text));
    updateRows();
}

void SourceForm::setFacts(FileFacts facts)
{
    facts_ = std::move(facts);
    updateRows();
}

void SourceForm::setSeed(uint64_t seed)
{
    const QSignalBlocker quiet(seed_);
    seed_->setValue(static_cast<int>(std::min<uint64_t>(seed, seed_->maximum())));
}

void SourceForm::chooseKind(Kind kind)
{
    if (const bool takesOutput = InputSource{.kind = kind}.takesOutput(); takesOutput || source_.takesOutput()) {
        const auto logits = std::ranges::find(feedKeys_, "logits");
        source_.key = !takesOutput || feedKeys_.empty()                   ? ""
                      : kind == Kind::Greedy && logits != feedKeys_.end() ? *logits
                                                                          : feedKeys_.front();
    }
    const Kind before = std::exchange(source_.kind, kind);
    if ((kind == Kind::File || kind == Kind::Stream) && source_.path.empty()) {
        // A stream may be a folder, so both buttons are offered instead of a dialog.
        source_.kind = kind == Kind::File ? before : kind;
        kind == Kind::File ? chooseFile() : updateRows();
        return;
    }
    updateRows();
    if (kind == Kind::Text && source_.text.empty()) {
        text_->setFocus();
    } else {
        emit edited();
    }
}

void SourceForm::chooseFile(bool folder)
{
    const QString path = folder ? QFileDialog::getExistingDirectory(this, tr("Stream a Folder"))
                                : askOpenPath(this, tr("Use as Input"), {});
    if (!path.isEmpty()) {
        source_.kind = source_.kind == Kind::Stream ? Kind::Stream : Kind::File;
        source_.path = toPath(path);
        source_.key.clear();
        emit edited();
    }
    updateRows();
}

void SourceForm::takeShape()
{
    try {
        const std::string text = shape_->text().trimmed().toStdString();
        source_.shape = text.empty() ? std::nullopt : std::optional(parseShape(text));
        emit edited();
    } catch (const Error& error) {
        emit rejected(toMessage(error.what()));
    }
}

void SourceForm::updateRows()
{
    const bool streams = source_.kind == Kind::Stream;
    const bool fromFile = source_.kind == Kind::File || (streams && !source_.path.empty());
    const bool typed = source_.kind == Kind::Text;
    kind_->setCurrentIndex(static_cast<int>(source_.kind));

    const QString path = toText(source_.path.string());
    file_->setText(fromFile ? toMenuText(QFileInfo(path).fileName()) : tr("Choose…"));
    file_->setToolTip(
        ui::toolTip(fromFile ? path : tr("An image, WAV, .npy, .npz, CSV or raw bytes; or drop one on the window")));
    rows_->setRowVisible(file_, !typed && (streams || !source_.varies()));

    hop_->setValue(static_cast<int>(std::min<int64_t>(source_.hop, hop_->maximum())));
    frontEndHop_->setValue(static_cast<int>(std::min<int64_t>(source_.frontEndHop, hop_->maximum())));
    frontEnd_->setText(source_.frontEnd.empty() ? tr("None")
                                                : toMenuText(toText(source_.frontEnd.filename().string())));
    const QString purpose = tr("A model that turns the file into features first; cancel to have none");
    frontEnd_->setToolTip(ui::toolTip((toText(source_.frontEnd.string()) + '\n' + purpose).trimmed()));
    for (QWidget* row : std::initializer_list<QWidget*>{folder_, hop_, frontEnd_}) {
        rows_->setRowVisible(row, streams);
    }
    rows_->setRowVisible(frontEndHop_, streams && !source_.frontEnd.empty());
    pcm16_->setChecked(source_.pcm16);
    rows_->setRowVisible(pcm16_, fromFile && facts_.isSound);
    sampleRate_->setValue(static_cast<int>(std::min<int64_t>(source_.sampleRate, sampleRate_->maximum())));
    rows_->setRowVisible(sampleRate_, fromFile && facts_.isSound);
    QStringList outputs;
    std::ranges::transform(feedKeys_, std::back_inserter(outputs), [](const std::string& key) { return toText(key); });
    setChoices(*feed_, outputs, static_cast<int>(outputs.indexOf(toText(source_.key))));
    rows_->setRowVisible(feed_, source_.takesOutput());
    start_->setValue(static_cast<int>(std::min<int64_t>(source_.start, start_->maximum())));
    rows_->setRowVisible(start_, source_.kind == Kind::Positions || source_.kind == Kind::CausalMask);

    QStringList keys;
    for (const std::string& key : facts_.keys) {
        keys << toText(key);
    }
    setChoices(*key_, keys, static_cast<int>(keys.indexOf(toText(source_.key))));
    rows_->setRowVisible(key_, fromFile && keys.size() > 1);

    rows_->setRowVisible(text_, typed);
    rows_->setRowVisible(useText_, typed);
    rows_->setRowVisible(seed_, source_.kind == Kind::Random);
    stored_->setChecked(source_.storedNumbers);
    rows_->setRowVisible(stored_, quantized_ && (typed || (fromFile && facts_.isText)));
    for (const auto& [choice, read] : imageChoices_) {
        choice->setCurrentIndex(read(source_.image));
        rows_->setRowVisible(choice, fromFile && facts_.isImage);
    }
    exif_->setChecked(source_.image.exifRotation);
    rows_->setRowVisible(exif_, fromFile && facts_.isImage);
}

} // namespace tensorstep::ui
