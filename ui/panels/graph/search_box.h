#pragma once

#include "core/analysis/search/search.h"
#include "ui/framework/session/job.h"

#include <QWidget>

class QLabel;
class QLineEdit;

namespace tensorstep::ui {

/// Searches a model as the user types. Enter and Shift+Enter go through the matches.
class SearchBox : public QWidget {
    Q_OBJECT

public:
    explicit SearchBox(QWidget* parent = nullptr);

    /// Clears the query.
    void setModel(ModelPtr model);
    QString query() const;
    void setQuery(const QString& query);
    void beginTyping();
    /// To the next match, or with -1 the previous one.
    void advance(int step);
    const std::vector<SearchMatch>& matches() const { return matches_; }

signals:
    void matchesChanged();
    void matchChosen(const tensorstep::SearchMatch& match);
    void dismissed();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search();
    void take(std::vector<SearchMatch> matches);
    void showCount();

    ModelPtr model_;
    Job job_;
    std::vector<SearchMatch> matches_;
    /// -1 before the first Enter.
    int current_ = -1;
    /// An Enter that came before the results did.
    int pendingStep_ = 0;
    QLineEdit* field_;
    QLabel* count_;
};

} // namespace tensorstep::ui
