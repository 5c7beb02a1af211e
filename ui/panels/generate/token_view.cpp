#include "ui/panels/generate/token_view.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QHeaderView>
#include <QListView>
#include <QScopedValueRollback>
#include <QTreeView>

#include <cmath>

namespace tensorstep::ui {
namespace {

QString percentOf(const Candidate& candidate)
{
    return std::isnan(candidate.probability) ? QString("nan")
                                             : QString::number(100 * candidate.probability, 'f', 1) + '%';
}

} // namespace

TokenView::TokenView()
    : tokenRows_(new RowModel(
          {tr("Token")}, [this](int row, int, int role) { return tokenCell(row, role); }, this)),
      candidateRows_(new RowModel({tr("Candidate"), tr("Probability"), tr("Logit")},
                                  std::bind_front(&TokenView::candidateCell, this), this)),
      tokens_(new QListView),
      candidates_(new QTreeView)
{
    nameControl(tokens_, "generateTokens", tr("Tokens"), tr("Click a token to go to its invocation"));
    tokens_->setModel(tokenRows_);
    tokens_->setFlow(QListView::LeftToRight);
    tokens_->setWrapping(true);
    tokens_->setResizeMode(QListView::Adjust);
    tokens_->setSpacing(2);
    tokens_->setFrameShape(QFrame::NoFrame);
    nameControl(candidates_, "generateCandidates", tr("Candidates"),
                tr("The likeliest tokens at the current one's position"));
    styleAsTable(candidates_);
    candidates_->setModel(candidateRows_);
    candidates_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    addWidget(tokens_);
    addWidget(candidates_);
    setSizes({1, 1});

    const auto choose = [this](const QModelIndex& index) {
        showCandidates();
        if (index.isValid() && !following_) {
            emit invocationChosen(invocationAt(index.row()), index.row() >= promptLength());
        }
    };
    // Not the current index, which the view sets by itself when it gets the focus.
    connect(tokens_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [choose](const QItemSelection& selected) { choose(selected.indexes().value(0)); });
    connect(tokens_, &QListView::clicked, this, choose);
}

void TokenView::setTokens(Generation generation, Transcript transcript, std::optional<Tokenizer> tokenizer)
{
    const QScopedValueRollback quiet(following_, true);
    const int current = tokens_->currentIndex().row();
    generation_ = std::move(generation);
    transcript_ = std::move(transcript);
    tokenizer_ = std::move(tokenizer);
    tokenRows_->setRowCount(promptLength() + static_cast<int>(transcript_.tokens.size()));
    tokens_->doItemsLayout();
    tokens_->setCurrentIndex(tokenRows_->index(current, 0));
    showCandidates();
}

void TokenView::followInvocation(int64_t invocation)
{
    const int current = tokens_->currentIndex().row();
    if (generation_.prompt.empty() || (current >= 0 && invocationAt(current) == invocation)) {
        return;
    }
    const int64_t choice = invocation - generation_.firstChoice();
    const int64_t position = choice >= 0
                                 ? promptLength() + choice
                                 : std::ranges::find(generation_.takenIn, invocation) - generation_.takenIn.begin();
    const QScopedValueRollback quiet(following_, true);
    tokens_->setCurrentIndex(tokenRows_->index(static_cast<int>(position), 0));
}

int64_t TokenView::invocationAt(int position) const
{
    return position < promptLength() ? generation_.takenIn[position]
                                     : generation_.firstChoice() + position - promptLength();
}

QString TokenView::titleOf(int64_t token) const
{
    const std::string piece = tokenizer_ ? tokenizer_->pieceOf(token) : std::string();
    return piece.empty() ? QString::number(token) : toText(piece);
}

QVariant TokenView::tokenCell(int position, int role) const
{
    const int choice = position - promptLength();
    if (choice >= std::ssize(transcript_.tokens)) {
        return {};
    }
    const int64_t token = choice < 0 ? generation_.prompt[position] : transcript_.tokens[choice];
    const bool isSound = choice < 0 || !std::isnan(transcript_.candidates[choice][0].probability);
    switch (role) {
    case Qt::DisplayRole: return titleOf(token);
    case Qt::ForegroundRole: return choice < 0 ? theme().mutedText : isSound ? theme().text : theme().error;
    case Qt::BackgroundRole: return choice < 0 ? QVariant() : mix(theme().surface, theme().done, 0.2);
    case Qt::ToolTipRole:
        return ui::toolTip((choice < 0 ? tr("Id %1 at position %2 of the prompt, taken by invocation %3")
                                       : tr("Id %1 at position %2, chosen by invocation %3"))
                               .arg(token)
                               .arg(position)
                               .arg(invocationAt(position)));
    default: return {};
    }
}

QVariant TokenView::candidateCell(int row, int column, int role) const
{
    if (role != Qt::DisplayRole || row >= std::ssize(shown_)) {
        return {};
    }
    const Candidate& candidate = shown_[row];
    const QString id = QString::number(candidate.token);
    const QString title = titleOf(candidate.token);
    return column == 0   ? (title == id ? id : title + " (" + id + ")")
           : column == 1 ? percentOf(candidate)
                         : toText(candidate.logit);
}

/// In the prompt, those for the first token after it.
void TokenView::showCandidates()
{
    const int choice = std::max(tokens_->currentIndex().row() - promptLength(), 0);
    shown_ = choice < std::ssize(transcript_.candidates) ? transcript_.candidates[choice] : std::vector<Candidate>();
    candidateRows_->setRowCount(static_cast<int>(shown_.size()));
}

} // namespace tensorstep::ui
