#pragma once

#include <QTextBrowser>

namespace tensorstep::ui {

class Selection;

/// Rich text made with the `html::` functions, whose links move the selection. It loads no files and opens no URLs.
class DetailsView : public QTextBrowser {
    Q_OBJECT

public:
    explicit DetailsView(Selection& selection, QWidget* parent = nullptr);

    /// Keeps the scroll position unless the text is about something new.
    void showHtml(const QString& html, bool keepPosition = true);
    /// As when the link is clicked.
    void follow(const QUrl& link);

signals:
    void commandActivated(const QString& command);

protected:
    QVariant loadResource(int type, const QUrl& name) override;

private:
    Selection* selection_;
    QString html_;
};

} // namespace tensorstep::ui
