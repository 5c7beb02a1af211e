#pragma once

#include "ui/framework/result_display/shown_result.h"

#include <QWidget>

class QLabel;
class QSplitter;
class QTreeWidget;

namespace tensorstep::ui {

class ResultChoices;
class ResultPicture;
class Selection;

/// A result on its picture, beside its rows as bars. Choosing a row marks it there, and selects its element.
class ResultView : public QWidget {
public:
    /// The names of its parts start with `id`. `selection` is null for a result that is not the debugger's.
    ResultView(const QString& id, const ResultChoices& choices, Selection* selection);

    void showResult(ShownResult shown);
    const ShownResult& shown() const { return shown_; }
    ResultPicture& picture() const { return *picture_; }

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();

    ShownResult shown_;
    QSplitter* split_;
    ResultPicture* picture_;
    QTreeWidget* list_;
    QLabel* note_;
};

} // namespace tensorstep::ui
