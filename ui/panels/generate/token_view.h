#pragma once

#include "core/analysis/language/generation.h"
#include "core/analysis/language/tokenizer.h"

#include <QSplitter>

class QListView;
class QTreeView;

namespace tensorstep::ui {

class RowModel;

/// The prompt's tokens and the chosen ones, flowing like text, beside the candidates for the current one.
class TokenView : public QSplitter {
    Q_OBJECT

public:
    TokenView();

    void setTokens(Generation generation, Transcript transcript, std::optional<Tokenizer> tokenizer);
    /// Makes a token of this invocation the current one, unless one is.
    void followInvocation(int64_t invocation);

signals:
    /// By a click or a key. A token of the prompt belongs to the invocation that takes it, any other to that which
    /// chooses it.
    void invocationChosen(int64_t invocation, bool isChoice);

private:
    int promptLength() const { return static_cast<int>(generation_.prompt.size()); }
    int64_t invocationAt(int position) const;
    QString titleOf(int64_t token) const;
    QVariant tokenCell(int position, int role) const;
    QVariant candidateCell(int row, int column, int role) const;
    void showCandidates();

    Generation generation_;
    Transcript transcript_;
    std::optional<Tokenizer> tokenizer_;
    std::vector<Candidate> shown_;
    bool following_ = false;
    RowModel* tokenRows_;
    RowModel* candidateRows_;
    QListView* tokens_;
    QTreeView* candidates_;
};

} // namespace tensorstep::ui
