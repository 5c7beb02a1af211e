#include "ui/framework/panel/details_view.h"

#include "ui/framework/session/selection.h"

#include <QScrollBar>

namespace tensorstep::ui {

DetailsView::DetailsView(Selection& selection, QWidget* parent) : QTextBrowser(parent), selection_(&selection)
{
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(10);
    connect(this, &QTextBrowser::anchorClicked, this, &DetailsView::follow);
}

void DetailsView::showHtml(const QString& html, bool keepPosition)
{
    const int position = keepPosition ? verticalScrollBar()->value() : 0;
    if (html != html_) {
        html_ = html;
        setHtml(html);
    }
    verticalScrollBar()->setValue(position);
}

void DetailsView::follow(const QUrl& link)
{
    const QStringList numbers = link.path().split('/');
    const int subgraph = numbers.value(0).toInt();
    if (link.scheme() == "node") {
        selection_->selectNode({subgraph, numbers.value(1).toInt()});
    } else if (link.scheme() == "tensor") {
        const int64_t element = numbers.value(2).toLongLong();
        selection_->selectTensor({subgraph, numbers.value(1).toInt()},
                                 element >= 0 ? std::optional(element) : std::nullopt);
    } else if (link.scheme() == "subgraph") {
        selection_->showSubgraph(subgraph);
    } else if (link.scheme() == "command") {
        emit commandActivated(link.path());
    }
}

QVariant DetailsView::loadResource(int /*type*/, const QUrl& /*name*/)
{
    return {};
}

} // namespace tensorstep::ui
