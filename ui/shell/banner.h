#pragma once

#include <QFrame>

#include <functional>

class QLabel;
class QPushButton;

namespace tensorstep::ui {

/// A message above the graph that blocks nothing, with at most one thing to do about it.
class Banner : public QFrame {
    Q_OBJECT

public:
    enum class Tone : uint8_t { Note, Warning, Error };

    explicit Banner(const QString& id, QWidget* parent = nullptr);

    void showMessage(Tone tone, const QString& plain, const QString& offer = {}, std::function<void()> accepted = {});
    /// Hides a mere note, which the user has had time to read. Warnings and errors stay.
    void dismissNote();
    /// Empty while hidden.
    QString message() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Tone tone_ = Tone::Note;
    QLabel* text_;
    QPushButton* offer_;
    std::function<void()> accepted_;
};

} // namespace tensorstep::ui
