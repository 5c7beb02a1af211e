#pragma once

#include "core/io/input_source.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QSpinBox;

namespace tensorstep::ui {

/// What a chosen file turned out to be, which decides the rows that apply.
struct FileFacts {
    bool isImage = false;
    bool isText = false;
    bool isSound = false;
    /// The arrays of an .npz file.
    std::vector<std::string> keys;
};

/// Reads the start of the file, so not for the UI thread. An unreadable file has no facts.
FileFacts factsOf(const InputSource& source);

/// Edits one InputSource, showing only the rows that apply to it.
class SourceForm : public QWidget {
    Q_OBJECT

public:
    /// `preview` goes under the choice of source, above the options that change it.
    explicit SourceForm(QWidget* preview);

    const InputSource& source() const { return source_; }
    void setSource(const Model& model, TensorId id, const InputSource& source);
    void setFacts(FileFacts facts);
    void setSeed(uint64_t seed);

signals:
    /// By the user.
    void edited();
    void seedEdited(uint64_t seed);
    void rejected(const QString& message);

private:
    void addSourceRows();
    void addSequenceRows();
    void addImageRows();
    template <class Choice>
    void addImageChoice(const QString& id, const QString& name, const QString& tip, const QStringList& items,
                        Choice ImageOptions::* field);
    void chooseKind(InputSource::Kind kind);
    void chooseFile(bool folder = false);
    void takeShape();
    void updateRows();

    InputSource source_;
    FileFacts facts_;
    bool quantized_ = false;
    QFormLayout* rows_;
    QComboBox* kind_;
    QPushButton* file_;
    QComboBox* key_;
    QPlainTextEdit* text_;
    QPushButton* useText_;
    QSpinBox* seed_;
    QLineEdit* shape_;
    QCheckBox* stored_;
    QCheckBox* exif_;
    QCheckBox* pcm16_ = nullptr;
    QPushButton* folder_ = nullptr;
    QSpinBox* hop_ = nullptr;
    QSpinBox* sampleRate_ = nullptr;
    QPushButton* frontEnd_ = nullptr;
    QSpinBox* frontEndHop_ = nullptr;
    QSpinBox* start_ = nullptr;
    QComboBox* feed_ = nullptr;
    /// The outputs that `feed_` offers, the likeliest first.
    std::vector<std::string> feedKeys_;
    /// Each image choice, and how to read it from the options.
    std::vector<std::pair<QComboBox*, std::function<int(const ImageOptions&)>>> imageChoices_;
};

} // namespace tensorstep::ui
